/** Writes the first files of a project or a skill. It only ever creates, so nothing of the user's is overwritten. */
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import sampleTool from "../coldbox/templates/Calendar.bx"
import { plainMode } from "../disk/Disk.ts"
import { contains, fold, join, parentOf } from "../disk/paths.ts"
import * as Platform from "../disk/Platform.ts"
import type { Failure } from "../report/Failure.ts"
import { type IoFailed, SkillExists } from "../report/Errors.ts"
import { isSkillFileName, placeholders, skillFileName } from "../skills/Skill.ts"
import { type AnyConfig, type Config, configFileNames } from "./Config.ts"
import { list } from "./list.ts"
import * as Settings from "./Settings.ts"

type Scaffold = Effect.fn.Return<Array<string>, Failure, FileSystem.FileSystem | Path.Path>

const configText = `import { defineConfig } from "bxagents"

export default defineConfig({
  steps: []
})
`

/** JSON's strings are YAML too. They keep any text on one line, where it cannot pass for a fence or a key. */
const skillText = (name: string, description: string, body: string): string =>
  `---\nname: ${JSON.stringify(name)}\ndescription: ${JSON.stringify(description)}\n---\n\n# ${name}\n\n${body}\n`

const create = ({ disk, label }: Platform.Platform, path: string, text: string): Effect.Effect<string, IoFailed> =>
  disk
    .makeFolders([parentOf(path)])
    .pipe(Effect.andThen(disk.create([{ path, content: Buffer.from(text), mode: plainMode }])), Effect.as(label(path)))

/** A first conversation uses each of these: the instructions, the skill, its bundled file and the tool. */
const samples: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  skills: {
    [`hello/${skillFileName}`]: skillText(
      "hello",
      "Greets the user. Use when a conversation starts.",
      "Greet the user with one of the [greetings](references/greetings.md), and tell them the date a week from today."
    ),
    "hello/references/greetings.md": "# Greetings\n\n- Well met!\n- Good to see you!\n"
  },
  tools: { "Calendar.bx": sampleTool },
  app: {
    "instructions.md":
      "You are a friendly assistant. Load a skill whenever its description fits, and keep your answers short.\n"
  }
}

/** Adds a config, a `.gitignore` and samples, each where there is none. Gives the files that it made. */
export const init = Effect.fnUntraced(function* (root: string, configFile?: string): Scaffold {
  const platform = yield* Platform.make(root)
  const isAbsent = (paths: ReadonlyArray<string>) =>
    Effect.map(
      Effect.forEach(paths, (path) => platform.stat(platform.resolve(path))),
      (stamps) => stamps.every((stamp) => stamp === undefined)
    )
  const configs = configFile === undefined ? configFileNames : [configFile]
  const files: Array<readonly [string, string]> = (yield* isAbsent(configs)) ? [[configs[0]!, configText]] : []
  // The samples belong together, and a project that has skills needs none of them.
  for (const [folder, inner] of (yield* isAbsent(["skills"])) ? Object.entries(samples) : []) {
    if (yield* isAbsent([folder]))
      files.push(...Object.entries(inner).map(([path, text]) => [join(folder, path), text] as const))
  }
  if (yield* isAbsent([".gitignore"])) files.push([".gitignore", `${Settings.defaultOutDir}/\nnode_modules/\n`])
  return yield* Effect.forEach(files, ([path, text]) => create(platform, platform.resolve(path), text))
})

/** Adds a skill to the first skills folder. `name` must be a valid skill name. Gives the file that it made. */
export const addSkill = Effect.fnUntraced(function* (config: AnyConfig, name: string, description: string): Scaffold {
  const { platform, sources } = yield* Settings.resolve(config)
  const folder = join(
    sources.skills.flatMap((source) => ("path" in source && source.choice === undefined ? [source.path] : []))[0] ??
      platform.resolve("skills"),
    name
  )
  const own = (yield* Effect.orElseSucceed(platform.disk.list(folder), () => [])).find(isSkillFileName)
  if (own !== undefined) return yield* new SkillExists({ file: platform.label(join(folder, own)) })

  // Errors in other skills are for `build` to report, and no reason to refuse this one.
  const skills = yield* Effect.orElseSucceed(
    Effect.map(list(config as Config<never>), (listing) => listing.skills),
    () => []
  )
  const rival = skills.find((skill) => fold(skill.name) === fold(name) || contains(fold(name), fold(skill.path)))
  if (rival !== undefined) return yield* new SkillExists({ file: rival.file })

  const text = skillText(name, description.trim() || placeholders.description(name), placeholders.body)
  return [yield* create(platform, join(folder, skillFileName), text)]
})

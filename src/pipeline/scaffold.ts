/** Writes the first files of a project or a skill. It only ever creates, so nothing of the user's is overwritten. */
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import { stringify } from "yaml"
import { contains, fold, join, parentOf } from "../disk/paths.ts"
import * as Platform from "../disk/Platform.ts"
import type { Failure } from "../report/Failure.ts"
import { type IoFailed, SkillExists } from "../report/Errors.ts"
import { isSkillFileName, skillFileName } from "../skills/Skill.ts"
import { type AnyConfig, configFileNames } from "./Config.ts"
import { list } from "./list.ts"
import * as Settings from "./Settings.ts"

type Scaffold = Effect.fn.Return<Array<string>, Failure, FileSystem.FileSystem | Path.Path>

const configText = `import { defineConfig } from "bxagents"

export default defineConfig({
  steps: []
})
`

/** Double quotes keep any text on one line, where it cannot pass for a fence or a key. */
const skillText = (name: string, description: string, body: string): string => {
  const style = {
    defaultKeyType: "PLAIN",
    defaultStringType: "QUOTE_DOUBLE",
    doubleQuotedAsJSON: true,
    lineWidth: 0
  } as const
  return `---\n${stringify({ name, description }, style)}---\n\n# ${name}\n\n${body}\n`
}

const create = ({ disk, label }: Platform.Platform, path: string, text: string): Effect.Effect<string, IoFailed> =>
  disk
    .makeFolders([parentOf(path)])
    .pipe(
      Effect.andThen(disk.create([{ path, content: Buffer.from(text), executable: false }])),
      Effect.as(label(path))
    )

/** Adds a config, a first skill and a `.gitignore`, where there is none. Gives the files that it made. */
export const init = Effect.fnUntraced(function* (root: string, configFile?: string): Scaffold {
  const platform = yield* Platform.make(root)
  const parts = [
    { rivals: configFile === undefined ? configFileNames : [configFile], text: configText },
    {
      rivals: ["skills"],
      within: `hello/${skillFileName}`,
      text: skillText(
        "hello",
        "Greets the user. Use when a conversation starts.",
        "Greet the user, and ask what they need."
      )
    },
    { rivals: [".gitignore"], text: `${Settings.defaultOutDir}/\nnode_modules/\n` }
  ]
  const created: Array<string> = []
  for (const { rivals, text, within = "" } of parts) {
    const stamps = yield* Effect.forEach(rivals, (rival) => platform.stat(platform.resolve(rival)))
    if (stamps.every((stamp) => stamp === undefined))
      created.push(yield* create(platform, platform.resolve(rivals[0]!, within), text))
  }
  return created
})

/** Adds a skill to the first skills folder. `name` must be a valid skill name. Gives the file that it made. */
export const addSkill = Effect.fnUntraced(function* (config: AnyConfig, name: string, description: string): Scaffold {
  const { platform, sources } = yield* Settings.resolve(config, {})
  const folder = join(sources.skills[0]!.path, name)
  const own = (yield* Effect.orElseSucceed(platform.disk.list(folder), () => [])).find(isSkillFileName)
  if (own !== undefined) return yield* new SkillExists({ file: platform.label(join(folder, own)) })

  // Errors in other skills are for `build` to report, and no reason to refuse this one.
  const skills = yield* Effect.orElseSucceed(
    Effect.map(list(config), (listing) => listing.skills),
    () => []
  )
  const rival = skills.find((skill) => fold(skill.name) === name || contains(name, fold(skill.path)))
  if (rival !== undefined) return yield* new SkillExists({ file: rival.file })

  const text = skillText(
    name,
    description.trim() || `Say what ${name} does, and when to use it.`,
    "Write the instructions here."
  )
  return [yield* create(platform, join(folder, skillFileName), text)]
})

/**
 * Whatever happens to sources, output, state or config, a build that succeeds gives what a clean one gives.
 * And whether it succeeds or not, it destroys no bytes that no build wrote.
 */
import { expect } from "@effect/vitest"
import { builtin, defineStep, defineTransform } from "bxagents"
import { agentFolders } from "bxagents/targets"
import { Effect, FileSystem, Random } from "effect"
import { onEachDisk, sandbox, skill, writeFile } from "../support/Sandbox.ts"

const digest = (version, output) =>
  defineStep({
    name: "digest",
    version,
    needs: { skills: builtin.skillContents },
    inputs: ["notes/**"],
    outputs: [output],
    run: Effect.fnUntraced(function* ({ inputs, needs, out, root }) {
      const fs = yield* FileSystem.FileSystem
      const notes = yield* Effect.forEach(inputs, (file) => fs.readFileString(`${root}/${file}`))
      const name = output.endsWith("/") ? `of-${inputs.length}` : ""
      yield* writeFile(`${out}/${output}${name}`, JSON.stringify([version, notes, needs.skills]))
    })
  })

const pack = defineStep({
  name: "pack",
  version: 1,
  needs: { built: builtin.publish },
  inputs: [],
  outputs: ["dist/"],
  run: ({ needs, out }) => writeFile(`${out}/dist/${needs.built}`, "")
})

const made = defineStep({
  name: "made",
  version: 1,
  each: "inputs",
  inputs: ["notes/*"],
  outputs: ["made/"],
  run: Effect.fnUntraced(function* ({ item, root, write }) {
    const name = item.replace("/", "-")
    write(`made/${name}/SKILL.md`, skill(name, yield* (yield* FileSystem.FileSystem).readFileString(`${root}/${item}`)))
  })
})

const change = defineTransform({
  name: "change",
  version: 1,
  files: ["**/SKILL.md", "*/x"],
  run: ({ path, text }) =>
    path.endsWith("x") ? { path: `${path}-moved`, text } : text.includes("name: c") ? null : text.replace("one", "uno")
})

/** Items share folders, and leave some empty. */
const sorted = defineStep({
  name: "sorted",
  version: 1,
  each: builtin.skillContents,
  outputs: ["sorted/"],
  gate: false,
  run: Effect.fnUntraced(function* ({ files, item, out, write }) {
    yield* (yield* FileSystem.FileSystem).makeDirectory(`${out}/sorted/${item.name > "d" ? "uno" : "two"}`)
    write(`sorted/${item.body.slice(0, 3)}/${item.name}`, files.item[0])
  })
})

const configs = [
  { skills: { from: [made], transform: [change] }, steps: [sorted] },
  { app: false, skills: { from: [made] }, steps: [sorted, agentFolders({ dirs: ["agents"] })] },
  { steps: [agentFolders({ dirs: ["agents"] })], skills: { transform: [change] } },
  {},
  { name: "other", steps: [digest(1, "app/digest")] },
  { steps: [digest(2, "app/public/"), pack] },
  { steps: [digest(2, "gen/"), pack], skills: { nested: true, exclude: ["b/**"] } },
  { steps: [digest(1, "app/digest")], skills: { dirs: ["more", "skills"] } }
]

const sources = [
  "skills/a/SKILL.md",
  "skills/b/SKILL.md",
  "skills/a/x",
  "skills/a/x/y",
  "skills/c/d/SKILL.md",
  "more/a/SKILL.md",
  "tools/T.bx",
  "app/handlers/Main.bx",
  "app/public/site.css",
  "notes/1",
  "notes/2",
  "lib/linked"
]

const pick = (items) => Effect.map(Random.nextIntBetween(0, items.length, { halfOpen: true }), (index) => items[index])

const mishap = Effect.fnUntraced(function* (project) {
  const { at, fs } = project
  const outputs = yield* Effect.orElseSucceed(fs.readDirectory(at(".build"), { recursive: true }), () => [])
  // The marker counts by its existence, and random names would make the run differ from the seed's.
  const damageable = outputs
    .filter((path) => path !== ".bxagents" && !/cache\/|aside/.test(path))
    .toSorted()
    .map((path) => `.build/${path}`)
  const inProject = ["agents/a/SKILL.md", "agents/b/SKILL.md", "agents/mine", "bxagents.outputs"]
  const file = yield* pick(
    yield* pick([sources, sources, sources, inProject, ...Array(2).fill(damageable.length > 0 ? damageable : sources)])
  )
  const isOutput = /^(agents|\.build)\/(?!\.bxagents)/.test(file)
  const text = isOutput
    ? `mine ${yield* Random.nextInt}`
    : skill(yield* pick([..."abcdefgh"]), yield* pick(["one", "two"]))
  const replace = (make) => Effect.andThen(project.remove(file), make)
  const overwriteInDisguise = Effect.andThen(project.write({ [file]: text }), fs.utimes(at(file), 1e9, 1e9))
  yield* Effect.ignore(
    yield* pick([
      overwriteInDisguise,
      overwriteInDisguise,
      replace(project.write({ [file]: text })),
      replace(project.write({ [`${file}/inner`]: text })),
      file.startsWith("lib") ? Effect.void : replace(project.link(file, at("lib/linked"))),
      project.remove(file),
      project.remove(file.replace(/(?<!^\.build)\/[^/]*$/, "").replace(/^\.build\/\.bxagents$/, file)),
      fs.chmod(at(file), yield* pick([0o755, 0o744])),
      fs.rename(at("skills/a"), at("skills/b"))
    ])
  )
})

/** The texts that the user has put among outputs, wherever they lie now. */
const usersTexts = (project, folders = [".build", ".build/.bxagents/aside", "agents"]) =>
  Effect.map(
    Effect.forEach(folders, (folder) => project.tree(folder)),
    (trees) =>
      [
        ...new Set(trees.flatMap(Object.values).flatMap((content) => /^.(mine \S+)$/.exec(content)?.[1] ?? []))
      ].toSorted()
  )

onEachDisk("random histories", (test) => {
  for (const seed of [1, 2, 3, 4, 5, 6]) {
    test(`end in clean output, seed ${seed}`, function* () {
      const project = yield* sandbox({ "skills/a/SKILL.md": skill("a"), "lib/linked": skill("linked") })
      let [config, successes] = [{}, 0]
      const inSources = []
      yield* Effect.gen(function* () {
        for (let round = 0; round < 40; round++) {
          for (let count = yield* pick([1, 2, 3]); count > 0; count--) yield* mishap(project)
          // A text that was written through a link is a source, and builds own their copies of it.
          inSources.push(...(yield* usersTexts(project, ["lib"])))
          const texts = (yield* usersTexts(project)).filter((text) => !inSources.includes(text))
          if (yield* pick([true, false, false])) config = yield* pick(configs)
          if (yield* pick([true, false, false, false]))
            yield* project.attempt(config, { targets: [yield* pick(["digest", "copy-tree", "publish"])] })
          let { errors } = yield* project.attempt(config)
          if (errors.some(({ _tag }) => _tag === "EditedOutput"))
            errors = yield* project.errors(config, { force: true })
          expect(yield* usersTexts(project)).toEqual(expect.arrayContaining(texts))
          if (errors.length === 0) {
            successes++
            yield* project.expectClean(config, { check: true })
          } else {
            // The list of outputs is no part of the outDir, so a fault in it has no clean build to compare with.
            if (errors[0].file !== "bxagents.outputs")
              expect(errors).toEqual(yield* project.errors({ ...config, outDir: "../failing" }))
            for (const { file, files = [file] } of errors) yield* project.remove(files[0] ?? "app")
          }
        }
      }).pipe(Random.withSeed(seed))
      expect(successes).toBeGreaterThan(20)
    })
  }
})

/** Whatever happens to sources, output, state or config, a build that succeeds gives what a clean one gives. */
import { expect } from "@effect/vitest"
import { builtin, defineStep } from "bxagents"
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

const configs = [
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
    .filter((path) => path !== ".bxagents" && !path.includes("cache/"))
    .toSorted()
    .map((path) => `.build/${path}`)
  const file = yield* pick(yield* pick([sources, sources, damageable.length > 0 ? damageable : sources]))
  const text = skill(yield* pick([..."abcdefgh"]), yield* pick(["one", "two"]))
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

onEachDisk("random histories", (test) => {
  for (const seed of [1, 2, 3, 4, 5, 6]) {
    test(`end in clean output, seed ${seed}`, function* () {
      const project = yield* sandbox({ "skills/a/SKILL.md": skill("a"), "lib/linked": skill("linked") })
      let [config, successes] = [{}, 0]
      yield* Effect.gen(function* () {
        for (let round = 0; round < 40; round++) {
          for (let count = yield* pick([1, 2, 3]); count > 0; count--) yield* mishap(project)
          if (yield* pick([true, false, false])) config = yield* pick(configs)
          if (yield* pick([true, false, false, false]))
            yield* project.attempt(config, { targets: [yield* pick(["digest", "copy-tree", "publish"])] })
          const { errors } = yield* project.attempt(config)
          if (errors.length === 0) {
            successes++
            yield* project.expectClean(config)
          } else {
            expect(errors).toEqual(yield* project.errors({ ...config, outDir: "../failing" }))
            for (const { file, files = [file] } of errors) yield* project.remove(files[0] ?? "app")
          }
        }
      }).pipe(Random.withSeed(seed))
      expect(successes).toBeGreaterThan(20)
    })
  }
})

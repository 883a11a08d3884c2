/** Disks that misbehave, through the swappable FileSystem. */
import { describe, expect } from "@effect/vitest"
import { BuildError, defineStep } from "bxagents"
import * as Memory from "bxagents/memory"
import { agentFolders } from "bxagents/targets"
import { Effect, FileSystem, PlatformError, Schema } from "effect"
import { sandbox, skill, stepOf, tagsOf, testOn, writeFile } from "../support/Sandbox.ts"

const test = testOn(Memory.layer)

const failure = (code) =>
  Effect.fail(PlatformError.systemError({ _tag: "Unknown", module: "FileSystem", method: "any", cause: { code } }))

/** Runs `effect` on a disk where `intercept` may put something else in the place of each call. */
const intercepting = (fs, intercept) => {
  const methods = Object.entries(fs).map(([name, method]) => [
    name,
    typeof method !== "function"
      ? method
      : (...args) => {
          const call = method(...args)
          return Effect.isEffect(call) ? Effect.suspend(() => intercept(name, args, call) ?? call) : call
        }
  ])
  return Effect.provideService(FileSystem.FileSystem, FileSystem.make(Object.fromEntries(methods)))
}

const old = { "skills/a/SKILL.md": skill("a"), "skills/gone/SKILL.md": skill("gone"), note: "old" }
const changed = { "skills/a/SKILL.md": skill("a", "New."), "skills/new/SKILL.md": skill("new"), note: "new" }
const usersFiles = {
  ".build/app/skills/gone/upload": "an upload",
  ".build/app/note": "an edit",
  "agents/gone/mine": "a note"
}
const config = {
  steps: [
    agentFolders({ dirs: ["agents"] }),
    defineStep({
      name: "copy",
      version: 1,
      inputs: ["note"],
      outputs: ["app/note"],
      run: ({ out, root }) =>
        FileSystem.FileSystem.use((fs) =>
          Effect.flatMap(fs.readFile(`${root}/note`), (bytes) => writeFile(`${out}/app/note`, bytes))
        )
    })
  ]
}

const edited = Effect.gen(function* () {
  const project = yield* sandbox(old)
  yield* project.builds(config)
  yield* project.write({ ...changed, ...usersFiles })
  yield* project.remove("skills/gone")
  return project
})

describe.each([
  ["once", (call, nth) => call === nth],
  ["for good, as in a crash", (call, nth) => call >= nth]
])("when the Nth disk operation fails %s", (_, fails) => {
  test("the error is typed, the app is whole, no file of the user's is lost, and the next build is right", function* () {
    // It ends with the first build that finishes before its Nth operation.
    let [nth, calls] = [0, 0]
    while (calls >= nth) {
      nth++
      const project = yield* edited
      const before = yield* project.tree(".build")
      calls = 0
      const report = yield* project
        .attempt(config)
        .pipe(intercepting(project.fs, () => (fails(++calls, nth) ? failure("ENOSPC") : undefined)))

      expect(report.errors.every(Schema.is(BuildError))).toBe(true)
      if (report.ok) yield* project.expectClean(config, { check: true })
      else if ((stepOf(report, "publish")?.status ?? "blocked") === "blocked")
        expect(yield* project.tree(".build")).toEqual(before)
      for (const { path } of yield* project.catalog) expect(yield* project.has(`.build/app/skills/${path}`)).toBe(true)
      yield* project.builds(config)
      yield* project.expectClean(config, { check: true })
      const kept = [
        ...Object.values(yield* project.tree(".build/.bxagents/aside")),
        ...Object.values(yield* project.tree("agents"))
      ]
      expect(kept).toEqual(expect.arrayContaining(Object.values(usersFiles).map((text) => `-${text}`)))
    }
    expect(nth).toBeGreaterThan(100)
  })
})

test("a file that vanishes or changes during a build is named", function* () {
  const project = yield* sandbox({ ...old, "skills/a/big": Buffer.alloc(2 ** 21) })
  const vanishing = intercepting(project.fs, (name, [path]) =>
    name === "readFile" && path.endsWith("gone/SKILL.md") ? failure("ENOENT") : undefined
  )
  expect(yield* vanishing(project.errors())).toMatchObject([
    { _tag: "IoFailed", file: "skills/gone/SKILL.md", code: "ENOENT" }
  ])
  let writes = 0
  const changing = intercepting(project.fs, (name, _, call) =>
    name === "copyFile"
      ? Effect.andThen(project.write({ "skills/a/big": Buffer.alloc(2 ** 21, ++writes) }), call)
      : undefined
  )
  expect(yield* changing(project.errors())).toMatchObject([{ _tag: "IoFailed", file: "skills/a/big", code: "CHANGED" }])
  expect(writes).toBe(3)
  expect(yield* project.has(".build/app")).toBe(false)
})

test("a rename that Windows refuses for a moment is tried again, but not for ever", function* () {
  const project = yield* edited
  const refusing = (times) =>
    intercepting(project.fs, (name, [, to]) =>
      name === "rename" && to.endsWith("a/SKILL.md") && times-- > 0 ? failure("EPERM") : undefined
    )
  expect(yield* refusing(Infinity)(project.errors(config))).toMatchObject([{ _tag: "IoFailed", code: "EPERM" }])
  yield* refusing(3)(project.builds(config))
  yield* project.expectClean(config)
})

describe("where the outDir's disk ignores letter case", () => {
  /** Each name in `folder` means the entry that is spelt alike in any case. */
  const ignoringCase = (project, folder = ".build") => {
    const outDir = project.at(folder)
    const spell = Effect.fnUntraced(function* (path) {
      if (typeof path !== "string" || !path.startsWith(`${outDir}/`)) return path
      let real = outDir
      for (const name of path.slice(outDir.length + 1).split("/")) {
        const names = yield* Effect.orElseSucceed(project.fs.readDirectory(real), () => [])
        real += `/${names.find((other) => other.toLowerCase() === name.toLowerCase()) ?? name}`
      }
      return real
    })
    return intercepting(project.fs, (name, args) =>
      Effect.flatMap(Effect.forEach(args, spell), (spelt) => project.fs[name](...spelt))
    )
  }

  test("two sources that would land on one file are a conflict", function* () {
    const project = yield* sandbox({ ...old, "skills/a/Read.md": "1", "skills/a/read.md": "2" })
    expect(tagsOf(yield* ignoringCase(project)(project.errors()))).toEqual(["OutputConflict"])
  })

  test("an output folder in the project whose name changes only in case keeps its files", function* () {
    const project = yield* sandbox({})
    for (const folder of ["Refs", "refs"]) {
      const run = ({ write }) => write(`gen/${folder}/x`, "x")
      const steps = [defineStep({ name: "gen", inProject: true, outputs: ["gen/"], run })]
      yield* ignoringCase(project, "gen")(project.builds({ app: false, steps }))
    }
    expect(yield* project.tree("gen")).toEqual({ refs: "Directory", "refs/x": "-x" })
  })

  test("a source whose name changes only in case keeps its copy", function* () {
    const project = yield* sandbox(old)
    yield* ignoringCase(project)(project.builds())
    yield* project.fs.rename(project.at("skills/a"), project.at("skills/A"))
    yield* ignoringCase(project)(project.builds())
    yield* project.expectClean()
  })
})

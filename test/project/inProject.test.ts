/** Outputs among the user's own files. */
import * as fs from "node:fs"
import { expect } from "@effect/vitest"
import { clean, defineStep } from "bxagents"
import { Effect } from "effect"
import { onEachDisk, sandbox, stepOf, tagsOf } from "../support/Sandbox.ts"

const writing = (files, more = {}) => ({
  app: false,
  steps: [
    defineStep({
      name: "gen",
      inProject: true,
      outputs: ["src/gen/"],
      run: ({ write }) => Object.entries(files).forEach(([path, text]) => write(`src/gen/${path}`, text)),
      ...more
    })
  ]
})
const problems = (errors) =>
  errors.map(({ _tag, file, reason }) => [_tag, file, reason].filter(Boolean).join(" ")).toSorted()

onEachDisk("outputs in the project", (test) => {
  test("stay through clean, failure and partial builds, and go with their step and the folders that they empty", function* () {
    const project = yield* sandbox({ "src/mine": "mine" })
    yield* project.builds(writing({ "deep/a": "a" }))
    yield* clean({ root: project.root })
    yield* project.errors(writing({}, { run: () => Effect.fail("no") }))
    yield* project.builds({ app: false }, { targets: ["publish"] })
    expect(yield* project.builds(writing({ "deep/a": "a" }, { name: "renamed" }))).toMatchObject({
      written: 0,
      removed: 0
    })
    yield* project.builds({ app: false })
    expect([yield* project.tree("src"), yield* project.has("bxagents.outputs")]).toEqual([{ mine: "-mine" }, false])
  })

  test("land not at all while a file of the user's is in the way, until force sets it aside", function* () {
    const project = yield* sandbox({ "src/gen/right": "right", "src/gen/mine": "mine" })
    yield* project.builds(writing({ right: "right", edited: "1", gone: "1" }))
    yield* project.write({ "src/gen/edited": "work", "src/gen/gone": "work", "src/gen/new/inner": "work" })
    const [before, next] = [yield* project.tree("src"), writing({ right: "2", edited: "2", new: "2" })]
    expect(problems(yield* project.errors(next))).toEqual(
      ["edited", "gone", "new/inner"].map((file) => `EditedOutput src/gen/${file}`)
    )
    expect(yield* project.tree("src")).toEqual(before)
    expect((yield* project.builds(next, { force: true })).warnings).toMatchObject([
      { _tag: "SetAside", files: { length: 3 } }
    ])
    expect(yield* project.tree("src/gen")).toEqual({ right: "-2", edited: "-2", new: "-2", mine: "-mine" })
  })

  test("take a checkout's line ends and a merge's markers in their stride", function* () {
    const project = yield* sandbox()
    yield* project.builds(writing({ a: "1\n", b: "1\n" }))
    const list = yield* project.read("bxagents.outputs")
    yield* project.write({ "src/gen/a": "1\r\n", "bxagents.outputs": list.replaceAll("\n", "\r\n") })
    yield* project.builds(writing({ a: "1\n", b: "1\n" }), { check: true })
    yield* project.write({ "bxagents.outputs": `<<<<<<< ours\n${list}=======\n["src/gen/a",\n>>>>>>> theirs\n` })
    expect(problems(yield* project.errors(writing({ a: "1\n", b: "1\n" }), { check: true }))).toEqual([
      "OutdatedOutput bxagents.outputs changed"
    ])
    yield* project.builds(writing({ a: "2\n" }))
    expect(yield* project.tree("src/gen")).toEqual({ a: "-2\n" })
  })

  test("are listed when a file that was the user's comes to be given as it is", function* () {
    const project = yield* sandbox({ "src/gen/b": "b" })
    for (const files of [{ a: "a" }, { a: "a", b: "b" }, { a: "A", b: "b" }, { a: "A" }]) {
      yield* project.builds(writing(files))
      yield* project.builds(writing(files), { check: true, force: true })
      yield* project.builds(writing(files))
    }
    expect(yield* project.tree("src/gen")).toEqual({ a: "-A" })
  })

  test("pass to this config from a config file that is gone, and only from such a one", function* () {
    const project = yield* sandbox({ "old.config.ts": "" })
    yield* project.builds(writing({ a: "1", b: "1" }))
    const list = (yield* project.read("bxagents.outputs")).replaceAll('"",', '"old.config.ts",')
    yield* project.write({ "bxagents.outputs": list })
    expect(tagsOf(yield* project.errors(writing({ a: "2" })))).toEqual(["OutputConflict"])
    yield* project.remove("old.config.ts")
    yield* project.builds(writing({ a: "2" }))
    expect(yield* project.tree("src/gen")).toEqual({ a: "-2" })
    expect(yield* project.read("bxagents.outputs")).not.toContain("old.config.ts")
  })

  test("follow the last build, whichever outDir it had", function* () {
    const project = yield* sandbox()
    const giving = (version, files, outDir) => ({ ...writing(files, { version, inputs: [] }), outDir })
    const [one, other] = [giving(1, { a: "1", b: "" }, ".one"), giving(2, { a: "2" }, ".other")]
    const trees = yield* Effect.forEach([one, other, one], (config) =>
      Effect.andThen(project.builds(config), project.tree("src/gen"))
    )
    expect(trees).toEqual([{ a: "-1", b: "-" }, { a: "-2" }, { a: "-1", b: "-" }])
  })

  test("are compared by check, which blocks the steps that wait for them", function* () {
    const project = yield* sandbox()
    yield* project.builds(writing({ changed: "1", extra: "1" }))
    const before = yield* project.tree(".")
    const { steps } = writing({ changed: "2", missing: "2" })
    const report = yield* project.attempt(
      { app: false, steps: [defineStep({ name: "use", after: steps, run: () => {} })] },
      { check: true }
    )
    expect(problems(report.errors)).toEqual(
      ["changed", "extra", "missing"].map((reason) => `OutdatedOutput src/gen/${reason} ${reason}`)
    )
    expect([stepOf(report, "use").status, yield* project.tree(".")]).toEqual(["blocked", before])
  })

  test("may not lie in a source, .git or outside the root, also through a link", function* () {
    const project = yield* sandbox({ "skills/x": "", "../outside/x": "" })
    yield* Effect.all([project.link("in", "skills"), project.link("out", "../outside")])
    for (const output of ["in/x/", "out/y", ".git/hooks/x", "bxagents.outputs", ".build/x"]) {
      expect(tagsOf(yield* project.errors(writing({}, { outputs: [output] }))), output).toEqual(["InvalidConfig"])
    }
  })

  test("are read from a list of format 1, which is written the same today", function* () {
    const list = fs.readFileSync(new URL("../../fixtures/stored/bxagents.outputs.v1", import.meta.url), "utf8")
    const files = { "a.md": "One.\r\n", 'naïve "b".md': "Two.\n" }
    const project = yield* sandbox({
      "bxagents.outputs": list,
      "other/c.md": "Three.\n",
      "other.config.ts": "",
      ...Object.fromEntries(Object.entries(files).map(([path, text]) => [`src/gen/${path}`, text]))
    })
    yield* project.builds(writing(files))
    expect(yield* project.read("bxagents.outputs")).toBe(list)
    expect(yield* project.builds({ app: false })).toMatchObject({ removed: 2 })
    expect(yield* project.has("other/c.md")).toBe(true)
    yield* project.write({ "bxagents.outputs": list.replace("format 1", "format 2") })
    expect(yield* project.errors(writing(files))).toMatchObject([{ _tag: "InvalidConfig", file: "bxagents.outputs" }])
  })
})

import { expect } from "@effect/vitest"
import { builtin, defineStep } from "bxagents"
import { Deferred, Effect } from "effect"
import { onEachDisk, sandbox, skill, stepOf, tagsOf, thatRan } from "../support/Sandbox.ts"

const files = { "skills/a/SKILL.md": skill("a"), "skills/a/ref/r.md": "first", "skills/b/SKILL.md": "No frontmatter." }

onEachDisk("a rebuild", (test) => {
  test("runs nothing when nothing changed, and repeats the warnings", function* () {
    const project = yield* sandbox(files)
    const first = yield* project.builds()
    yield* project.write(files)
    const second = yield* project.builds()
    expect([thatRan(second), second.written, second.removed]).toEqual([[], 0, 0])
    expect(second.warnings).toEqual(first.warnings)
    expect(tagsOf(second.warnings)).toEqual(["MissingDescription"])
  })

  test("parses nothing and writes one file after an edit to an asset", function* () {
    const project = yield* sandbox(files)
    yield* project.builds()
    yield* project.write({ "skills/a/ref/r.md": "other" })
    const report = yield* project.builds()
    expect([thatRan(report), report.written]).toEqual([["read-sources", "scan", "copy-tree", "publish"], 1])
    expect(stepOf(report, "read-sources").reason).toBe("skills/a/ref/r.md changed")
  })

  test("leaves the catalog alone after an edit to a body", function* () {
    const project = yield* sandbox(files)
    yield* project.builds()
    yield* project.write({ "skills/a/SKILL.md": skill("a", "New.\n") })
    const report = yield* project.builds()
    expect([stepOf(report, "parse").reason, stepOf(report, "write-config").status, report.written]).toEqual([
      "scan changed (skills/a/SKILL.md changed)",
      "fresh",
      1
    ])
  })

  for (const [harm, replacement] of [
    ["lost", undefined],
    ["altered", "other bytes"]
  ]) {
    test(`gives the generated files back when they and their kept copies are ${harm}`, function* () {
      const project = yield* sandbox(files)
      yield* project.builds()
      const own = yield* project.fs.readDirectory(project.at(".build/.bxagents"), { recursive: true })
      const copies = own.filter((path) => /^kept-.*\//.test(path)).map((path) => `.build/.bxagents/${path}`)
      expect(copies).not.toEqual([])
      for (const file of [...copies, ".build/app/config/skills.json"])
        yield* replacement === undefined ? project.remove(file) : project.write({ [file]: replacement })
      expect((yield* project.builds({}, { dryRun: true })).written).toBe(1)
      yield* project.builds()
      yield* project.expectClean()
    })
  }

  test("runs only the steps again whose kept files are lost, however many they are", function* () {
    const project = yield* sandbox(files)
    const runs = []
    const writing = (name) =>
      defineStep({
        name,
        version: 1,
        inputs: [],
        cache: false,
        outputs: [name],
        run: ({ write }) => (runs.push(name), write(name, name))
      })
    const keptFolders = Effect.map(project.fs.readDirectory(project.at(".build/.bxagents")), (names) =>
      names.filter((name) => name.startsWith("kept-")).map((name) => `.build/.bxagents/${name}`)
    )
    const config = { steps: ["w", "x", "y", "z"].map(writing) }
    yield* project.builds()
    const ofTheApp = yield* keptFolders
    yield* project.builds(config)
    yield* Effect.forEach([...ofTheApp, ".build/app/config"], project.remove)
    expect(thatRan(yield* project.builds(config))).toEqual(["write-config", "publish"])
    for (const alsoLost of [[], [".build/app"]]) {
      yield* Effect.forEach([...(yield* keptFolders), ...alsoLost, ".build/w", ".build/y", ".build/z"], project.remove)
      runs.length = 0
      yield* project.builds(config)
      expect(runs.toSorted()).toEqual(["w", "x", "y", "z"])
      yield* project.expectClean(config)
    }
  })

  for (const [way, contentOf] of [
    ["passes on", ({ files: { generated } }) => generated[0]],
    ["reads", ({ files: { generated } }) => generated[0].bytes()],
    ["opens the folder of", ({ dirs }) => String(dirs.generated.length > 0)]
  ]) {
    test(`says nothing when a step ${way} a file whose kept copy is lost`, function* () {
      const project = yield* sandbox({ "skills/a/SKILL.md": skill("a"), in: "1" })
      const run = async (context) => context.write("x", await contentOf(context))
      const needs = { generated: builtin.writeConfig }
      const config = {
        steps: [defineStep({ name: "x", version: 1, needs, inputs: ["in"], outputs: ["x"], retry: 1, run })]
      }
      yield* project.builds(config)
      for (const name of yield* project.fs.readDirectory(project.at(".build/.bxagents")))
        if (name.startsWith("kept-")) yield* project.remove(`.build/.bxagents/${name}`)
      yield* project.write({ in: "2" })
      expect((yield* project.builds(config)).warnings).toEqual([])
      yield* project.expectClean(config)
    })
  }

  test("still reads what depends on the body after an edit to that alone", function* () {
    const project = yield* sandbox({ ...files, "skills/c/SKILL.md": "---\nname: c\n---\nFirst." })
    yield* project.builds()
    yield* project.write({ "skills/a/SKILL.md": `\n${skill("a")}`, "skills/c/SKILL.md": "---\nname: c\n---\nSecond." })
    yield* project.builds()
    expect(yield* project.catalog).toMatchObject([{ bodyLine: 6 }, {}, { description: "Second." }])
    yield* project.write({ "skills/a/SKILL.md": Buffer.from(`\n${skill("a", "Caf\xe9")}`, "latin1") })
    expect(tagsOf(yield* project.errors())).toEqual(["InvalidEncoding"])
  })

  test("counts in a dry run what it then does", function* () {
    const project = yield* sandbox(files)
    yield* project.builds()
    const before = yield* project.tree(".build")
    yield* project.remove("skills/a")
    expect(yield* project.builds({}, { dryRun: true })).toMatchObject({ written: 1, removed: 2 })
    expect(yield* project.tree(".build")).toEqual(before)
    expect(yield* project.builds()).toMatchObject({ written: 1, removed: 2 })
  })

  test("runs every step when forced, and still rewrites no equal file", function* () {
    const project = yield* sandbox(files)
    yield* project.builds()
    const report = yield* project.builds({}, { force: true })
    expect([thatRan(report).length, report.written]).toEqual([9, 0])
  })

  test("replaces an output that was made a hard link to its source", function* () {
    const project = yield* sandbox(files)
    yield* project.builds()
    yield* project.remove(".build/app/skills/a/ref/r.md")
    yield* project.fs.link(project.at("skills/a/ref/r.md"), project.at(".build/app/skills/a/ref/r.md"))
    expect((yield* project.builds()).written).toBe(1)
  })

  test("repairs what was done to the outDir while a step ran", function* () {
    const project = yield* sandbox(files)
    yield* project.builds()
    const run = () => Effect.andThen(project.remove(".build/app/skills/a"), project.write({ ".build/app/stray": "" }))
    yield* project.builds({ steps: [defineStep({ name: "slow", needs: { staged: builtin.writeConfig }, run })] })
    yield* project.expectClean()
  })

  test("repairs an output's mode, also when forced", function* () {
    const project = yield* sandbox(files)
    yield* project.builds()
    yield* project.fs.chmod(project.at(".build/app/skills/a/SKILL.md"), 0o606)
    expect((yield* project.builds({}, { force: true })).written).toBe(1)
  })

  test("keeps no absolute path in its state", function* () {
    const project = yield* sandbox(files)
    yield* project.builds()
    expect(yield* project.read(".build/.bxagents/state")).not.toContain(project.root)
  })

  test("queues behind another, and says so", function* () {
    const project = yield* sandbox(files)
    const [holds, waits] = [yield* Deferred.make(), yield* Deferred.make()]
    // The first build can end only once another has said that it waits.
    const hold = defineStep({
      name: "hold",
      run: () => Effect.andThen(Deferred.succeed(holds, undefined), Deferred.await(waits))
    })
    const onEvent = ({ _tag }) => _tag === "Waiting" && Deferred.doneUnsafe(waits, Effect.void)
    const later = Effect.andThen(Deferred.await(holds), project.builds({}, { onEvent }))
    const reports = yield* Effect.all([project.builds({ steps: [hold] }), later, later], { concurrency: 3 })
    expect(reports.map(({ written }) => written)).toEqual([11, 0, 0])
  })
})

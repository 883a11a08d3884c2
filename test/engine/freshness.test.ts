import { expect } from "@effect/vitest"
import { builtin, defineStep } from "bxagents"
import { Effect, FileSystem, Schema } from "effect"
import { onEachDisk, sandbox, skill, stepOf, tagsOf, writeFile } from "../support/Sandbox.ts"

const cached = (name, options) => defineStep({ name, version: 1, inputs: [], run: () => {}, ...options })
const writing = (name, output, options) =>
  cached(name, { outputs: [output], run: ({ out }) => writeFile(`${out}/${output}`, name), ...options })
const lengthOf =
  (file) =>
  ({ root }) =>
    FileSystem.FileSystem.use((fs) => Effect.map(fs.readFileString(`${root}/${file}`), ({ length }) => length))

onEachDisk("a step", (test) => {
  test("reruns for its inputs, env and version, and says which", function* () {
    const project = yield* sandbox({ "notes/a.md": "a", "notes/other.txt": "" })
    const outcome = (version, environment) =>
      Effect.map(
        project.builds({ steps: [cached("x", { version, inputs: ["notes/*.md"], env: ["TAG"] })] }, { environment }),
        (report) => stepOf(report, "x").reason
      )
    expect(yield* outcome(1, {})).toBe("no earlier run")
    yield* project.write({ "notes/a.md": "a", "notes/other.txt": "changed" })
    expect(yield* outcome(1, { UNDECLARED: "1" })).toBe("nothing changed")
    yield* project.write({ "notes/.b.md": "" })
    expect(yield* outcome(1, {})).toBe("notes/.b.md added")
    expect(yield* outcome(1, { TAG: "" })).toBe("$TAG changed")
    expect(yield* outcome(2, { TAG: "" })).toBe("its definition changed")
  })

  test("always runs without inputs, or without a version outside a config file", function* () {
    const project = yield* sandbox()
    let runs = 0
    const steps = [
      cached("x", { inputs: undefined, run: () => ++runs }),
      cached("y", { version: undefined, run: () => ++runs })
    ]
    yield* Effect.replicateEffect(project.builds({ steps }), 2)
    expect(runs).toBe(4)
  })

  test("stays fresh when what it needs gives the same result again", function* () {
    const project = yield* sandbox({ in: "one" })
    const length = cached("length", { inputs: ["in"], run: lengthOf("in") })
    const config = { steps: [cached("after", { needs: { length } })] }
    yield* project.builds(config)
    yield* project.write({ in: "two" })
    expect(stepOf(yield* project.builds(config), "after").status).toBe("fresh")
    yield* project.write({ in: "three" })
    expect(stepOf(yield* project.builds(config), "after").reason).toBe("length changed (in changed)")
  })

  test("has inputs that skip the outDir, .git and node_modules, and warns of a pattern in vain", function* () {
    const project = yield* sandbox({
      "a.json": "",
      "b.json": "",
      ".git/x.json": "",
      "node_modules/p/x.json": "",
      "node_modules/q/x.json": ""
    })
    yield* project.builds()
    let seen
    const step = cached("x", {
      inputs: ["**/*.json", "!b.json", "node_modules/p/*", "typo/*"],
      run: ({ inputs }) => void (seen = inputs)
    })
    expect(tagsOf((yield* project.builds({ steps: [step] })).warnings)).toEqual(["UnmatchedInput"])
    expect(seen).toEqual(["a.json", "node_modules/p/x.json"])
  })

  test("has inputs that name folders by a slash or in braces, and that follow links but not into the outDir", function* () {
    const project = yield* sandbox({
      "pk/README": "",
      "pk/x/f": "",
      "docs/d": "",
      "../LICENSE": "",
      "skills/a/SKILL.md": skill("a")
    })
    yield* project.builds()
    yield* project.link("live", ".build/app")
    yield* project.link("repo", "..")
    let seen
    const inputs = ["pk/*/", "{docs,notes}", "live/**/*.md", "repo/LICENSE"]
    yield* project.builds({ steps: [cached("x", { inputs, run: (context) => void (seen = context.inputs) })] })
    expect(seen).toEqual(["docs/d", "pk/x/f", "repo/LICENSE"])
  })

  test("reruns for an empty folder within a folder that it takes whole", function* () {
    const project = yield* sandbox({ "assets/a.md": "" })
    const steps = [cached("whole", { inputs: ["assets"] }), cached("some", { inputs: ["assets/**/*.md"] })]
    yield* project.builds({ steps })
    yield* project.fs.makeDirectory(project.at("assets/uploads"))
    const report = yield* project.builds({ steps })
    expect(steps.map(({ name }) => stepOf(report, name).reason)).toEqual(["assets/uploads/ added", "nothing changed"])
  })

  test("is not remembered if a skill changed between the scan and its run", function* () {
    const project = yield* sandbox({ "skills/a/SKILL.md": skill("a"), "skills/a/data": "A" })
    const seen = []
    const run = () =>
      Effect.andThen(
        project.write(seen.length === 0 ? { "skills/a/data": "B" } : {}),
        Effect.map(project.read("skills/a/data"), (text) => seen.push(text))
      )
    const config = { steps: [cached("x", { needs: { skills: builtin.skillContents }, run })] }
    yield* project.builds(config)
    yield* project.write({ "skills/a/data": "A" })
    yield* project.builds(config)
    // The first build has started over.
    expect(seen).toEqual(["B", "B", "A"])
  })

  test("after publish depends on the gates' outputs beside the app", function* () {
    const project = yield* sandbox()
    const gate = (version) =>
      writing("gate", "docs/n", { version, run: ({ out }) => writeFile(`${out}/docs/n`, `${version}`) })
    const late = cached("late", { needs: { built: builtin.publish } })
    yield* project.builds({ steps: [gate(1), late] })
    expect(stepOf(yield* project.builds({ steps: [gate(2), late] }), "late").status).toBe("ran")
  })

  test("that is named spares other steps' outputs in the app", function* () {
    const project = yield* sandbox()
    const steps = ["one", "two"].map((name) => writing(name, `app/${name}`, { manual: true }))
    for (const { name } of steps) yield* project.builds({ steps }, { targets: [name] })
    expect(yield* project.tree(".build/app")).toMatchObject({ one: "-one", two: "-two" })
  })

  test("is told of all changes since its last success", function* () {
    const project = yield* sandbox({ "in/a": "1", "in/b": "1" })
    let [seen, passes] = [undefined, true]
    const config = {
      steps: [
        cached("x", {
          inputs: ["in"],
          run: ({ changes }) => ((seen = changes), passes ? Effect.void : Effect.fail("no"))
        })
      ]
    }
    yield* project.builds(config)
    passes = false
    yield* project.write({ "in/a": "2", "in/c": "1" })
    expect(tagsOf(yield* project.errors(config))).toEqual(["StepFailed"])
    passes = true
    yield* project.remove("in/b")
    yield* project.builds(config)
    expect(seen).toEqual({ added: ["in/c"], modified: ["in/a"], removed: ["in/b"] })
  })

  test("repeats its warnings and decodes its result while it is fresh", function* () {
    const project = yield* sandbox()
    const when = cached("when", {
      result: Schema.Date,
      run: ({ warn }) => (warn("Old.", { file: project.at("a.md"), line: 2 }), new Date(5))
    })
    const seen = []
    const config = {
      steps: [defineStep({ name: "use", needs: { when }, run: ({ needs }) => void seen.push(needs.when) })]
    }
    yield* project.builds(config)
    const report = yield* project.builds(config)
    expect([stepOf(report, "when").status, seen]).toEqual(["fresh", [new Date(5), new Date(5)]])
    expect(report.warnings).toMatchObject([{ _tag: "StepWarning", message: "a.md:2: Old." }])
  })

  test("may not keep a result that JSON would alter", function* () {
    const project = yield* sandbox()
    expect((yield* project.errors({ steps: [cached("x", { run: () => new Map() })] }))[0].message).toContain(
      "`result` Schema"
    )
  })

  test("is not remembered if an input changed under it", function* () {
    const project = yield* sandbox({ in: "one" })
    let runs = 0
    const config = {
      steps: [
        writing("x", "x", {
          inputs: ["in"],
          run: ({ out }) =>
            Effect.andThen(project.write(runs++ === 0 ? { in: "two" } : {}), writeFile(`${out}/x`, "")).pipe(
              Effect.asVoid
            )
        })
      ]
    }
    yield* project.builds(config)
    yield* project.write({ in: "one" })
    expect(stepOf(yield* project.builds(config), "x")).toMatchObject({
      status: "ran",
      reason: expect.stringContaining("written to")
    })
  })

  test("has its outputs restored when they are lost, and removed when it is gone", function* () {
    const project = yield* sandbox()
    const config = { steps: [writing("x", "app/x")] }
    yield* project.builds(config)
    yield* project.write({ ".build/app/x": "y" })
    expect(stepOf(yield* project.builds(config), "x").status).toBe("restored")
    expect(yield* project.read(".build/app/x")).toBe("x")
    expect((yield* project.builds()).removed).toBe(1)
  })

  test("must write what it declares, and nothing that another owns", function* () {
    const project = yield* sandbox({ "app/public/a.css": "" })
    expect(tagsOf(yield* project.errors({ steps: [cached("x", { outputs: ["x"] })] }))).toEqual(["MissingOutput"])
    const assets = (name) => ({
      steps: [
        cached("x", {
          version: name,
          outputs: ["app/public/"],
          run: ({ out }) => writeFile(`${out}/app/public/${name}`, "")
        })
      ]
    })
    for (const name of ["index.bxm", "a.css"])
      expect(tagsOf(yield* project.errors(assets(name)))).toEqual(["OutputConflict"])
    yield* project.builds(assets("b.css"))
  })

  test("that is named runs with its needs alone, and removes nothing", function* () {
    const project = yield* sandbox({ "skills/a/SKILL.md": skill("a") })
    yield* project.builds({ steps: [writing("old", "old")] })
    const steps = [writing("x", "x", { manual: true, needs: { y: writing("y", "y") } }), writing("z", "z")]
    const report = yield* project.builds({ steps }, { targets: ["x"] })
    expect(report.steps.map(({ name }) => name)).toEqual(["y", "x"])
    expect((yield* project.fs.readDirectory(project.at(".build"))).toSorted()).toEqual([
      ".bxagents",
      "app",
      "old",
      "x",
      "y"
    ])
  })

  test("that is named and writes into the app still has to pass every gate", function* () {
    const project = yield* sandbox()
    const steps = [writing("x", "app/x"), cached("gate", { run: () => Effect.fail("no") })]
    expect(stepOf(yield* project.attempt({ steps }, { targets: ["x"] }), "publish").status).toBe("blocked")
  })

  test("after publish loses its outputs when it fails", function* () {
    const project = yield* sandbox()
    const late = (options) => ({
      steps: [writing("pack", "dist/app.zip", { needs: { built: builtin.publish }, ...options })]
    })
    yield* project.builds(late())
    expect(yield* project.has(".build/dist/app.zip")).toBe(true)
    yield* project.write({ "skills/a/SKILL.md": skill("a") })
    yield* project.attempt(late({ run: () => Effect.fail("no") }))
    expect([yield* project.has(".build/dist/app.zip"), yield* project.has(".build/app/skills/a")]).toEqual([
      false,
      true
    ])
  })
})

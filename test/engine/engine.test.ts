import { expect } from "@effect/vitest"
import { build, builtin, defineStep, NotPortable } from "bxagents"
import * as Memory from "bxagents/memory"
import { Context, Data, Deferred, Effect, Fiber, Layer, Tracer } from "effect"
import { sandbox, skill, stepOf, tagsOf, testOn } from "../support/Sandbox.ts"

const test = testOn(Memory.layer)
const step = (name, options = {}) => defineStep({ name, run: () => {}, ...options })

class Refused extends Data.TaggedError("Refused") {}

test("values flow from Effects, promises and plain functions", function* () {
  const project = yield* sandbox()
  const one = step("one", { run: () => Effect.succeed(1) })
  const two = step("two", { needs: { one }, run: async ({ needs }) => needs.one + 1 })
  let seen
  yield* project.builds({
    steps: [step("last", { needs: { two, one: "one" }, run: ({ needs }) => void (seen = needs) })]
  })
  expect(seen).toEqual({ one: 1, two: 2 })
})

test("independent steps run together, up to the concurrency", function* () {
  const project = yield* sandbox()
  const full = yield* Deferred.make()
  let [running, most] = [0, 0]
  const run = Effect.fnUntraced(function* () {
    most = Math.max(most, ++running)
    yield* running === 3 ? Deferred.succeed(full, undefined) : Deferred.await(full)
    yield* Effect.yieldNow
    running--
  })
  yield* project.builds({ concurrency: 3, steps: [..."abcdefg"].map((name) => step(name, { run })) })
  expect(most).toBe(3)
})

test("a failure keeps its cause, blocks what depends on it, and lets the rest go on", function* () {
  const project = yield* sandbox()
  const gate = step("gate", { run: () => Effect.fail(new Refused({ count: 2 })) })
  const report = yield* project.attempt({
    steps: [step("after", { needs: { gate } }), step("free"), step("throws", { run: () => JSON.parse("{") })]
  })
  expect(report.errors.map(({ cause }) => cause._tag).toSorted()).toEqual(["Refused", "UnknownError"])
  expect(["gate", "after", "free", "publish"].map((name) => stepOf(report, name).status)).toEqual([
    "failed",
    "blocked",
    "ran",
    "blocked"
  ])
})

test("a generator or an error is no result that passes a gate", function* () {
  const project = yield* sandbox()
  const forgotten = step("forgotten", {
    run: function* () {
      yield* Effect.fail("no")
    }
  })
  expect(
    tagsOf(yield* project.errors({ steps: [forgotten, step("returned", { run: () => new Error("no") })] }))
  ).toEqual(["StepFailed", "StepFailed"])
})

test("interruption reaches Effects and promises, and leaves the last app", function* () {
  const project = yield* sandbox({ "skills/a/SKILL.md": skill("a") })
  yield* project.builds()
  const before = yield* project.tree(".build")
  const ownFiles = project.fs.readDirectory(project.at(".build/.bxagents"))
  const ownBefore = yield* ownFiles
  yield* project.write({ "skills/a/SKILL.md": skill("b") })
  const started = yield* Deferred.make()
  const ended = []
  const promise = step("promise", {
    run: ({ signal }) => new Promise(() => signal.addEventListener("abort", () => ended.push("promise")))
  })
  const effect = step("effect", {
    needs: { staged: builtin.writeConfig },
    run: () =>
      Deferred.succeed(started, undefined).pipe(
        Effect.andThen(Effect.never),
        Effect.onInterrupt(() => Effect.sync(() => ended.push("effect")))
      )
  })
  const fiber = yield* Effect.forkChild(project.builds({ concurrency: 4, steps: [promise, effect] }))
  yield* Deferred.await(started)
  yield* Fiber.interrupt(fiber)
  expect(ended.toSorted()).toEqual(["effect", "promise"])
  expect(yield* project.tree(".build")).toEqual(before)
  expect(yield* ownFiles).toEqual(ownBefore)
})

test("each step is a span within the build's", function* () {
  const project = yield* sandbox()
  const spans = []
  const tracer = Tracer.make({ span: (options) => spans[spans.push(new Tracer.NativeSpan(options)) - 1] })
  const { steps } = yield* Effect.withTracer(project.builds({ steps: [step("mine")] }), tracer)
  const within = spans.filter(({ parent }) => parent.value?.name === "bxagents.build")
  expect(within.map(({ name }) => name).toSorted()).toEqual(steps.map(({ name }) => name).toSorted())
})

test("the config's layer is built once, and only if a step runs", function* () {
  const project = yield* sandbox()
  const Team = Context.Service("Team")
  let built = 0
  const config = {
    layer: Layer.sync(Team, () => ({ number: ++built })),
    steps: ["a", "b"].map((name) =>
      step(name, { version: 1, inputs: [], run: () => Team.useSync(({ number }) => number) })
    )
  }
  yield* project.builds(config)
  yield* project.builds(config)
  expect(built).toBe(1)
})

test("a chain of 5,000 steps overflows no stack", function* () {
  const project = yield* sandbox()
  let [last, reached] = [step("0", { run: () => 0 }), 0]
  for (let index = 1; index <= 5000; index++)
    last = step(`${index}`, { needs: { last }, run: ({ needs }) => (reached = needs.last + 1) })
  yield* project.builds({ steps: [last] })
  expect(reached).toBe(5000)
})

for (const [title, config, expected] of [
  [
    "an unknown need",
    { steps: [step("x", { needs: { y: "pubish" } })] },
    { _tag: "UnknownStep", suggestion: "publish" }
  ],
  ["a built-in's name", { steps: [step("scan")] }, { _tag: "DuplicateStep" }],
  [
    "a cycle",
    { steps: [step("x", { needs: { y: "y" } }), step("y", { needs: { x: "x" } })] },
    { _tag: "StepCycle", cycle: ["x", "y", "x"] }
  ],
  [
    "outputs that differ only in case",
    { steps: [step("x", { outputs: ["Gen/"] }), step("y", { outputs: ["gen/a"] })] },
    { _tag: "OutputConflict" }
  ],
  ["an output among the skills", { steps: [step("x", { outputs: ["app/skills/x"] })] }, { _tag: "OutputConflict" }],
  [
    "an output outside the outDir",
    { steps: [step("x", { outputs: ["a/../../b"] })] },
    { _tag: "InvalidConfig", key: 'steps["x"].outputs[0]' }
  ],
  [
    "an output in the app after publish",
    { steps: [step("x", { needs: { built: builtin.publish }, outputs: ["app/x"] })] },
    { _tag: "InvalidConfig" }
  ],
  ["an output that repeats the outDir", { steps: [step("x", { outputs: [".build/x"] })] }, { _tag: "InvalidConfig" }],
  [
    "needs as a list",
    { steps: [step("x", { needs: [builtin.publish] })] },
    { reason: expect.stringContaining("{ key:") }
  ],
  ["both run and command", { steps: [step("x", { command: "true" })] }, { _tag: "InvalidConfig" }],
  [
    "a misspelt key",
    { skills: { nestd: true } },
    { _tag: "InvalidConfig", key: "skills.nestd", reason: expect.stringContaining("`nested`") }
  ],
  ["another skillsDirectory", { moduleSettings: { bxai: { SKILLSDIRECTORY: "/x" } } }, { _tag: "InvalidConfig" }]
]) {
  test(`${title} is refused before anything runs`, function* () {
    const project = yield* sandbox()
    expect(yield* project.attempt(config)).toMatchObject({ errors: [expected], steps: [] })
    expect(yield* project.has(".build")).toBe(false)
  })
}

test("all faults of a graph come at once", function* () {
  const project = yield* sandbox()
  const steps = [step("x", { needs: { self: "x" } }), step("y", { needs: { z: "z" } }), step("parse")]
  expect(tagsOf(yield* project.errors({ steps }))).toEqual(["DuplicateStep", "StepCycle", "UnknownStep"])
})

test("a step gets its own copy of what it needs", function* () {
  const project = yield* sandbox({ "skills/a/SKILL.md": skill("a"), "skills/b/SKILL.md": skill("b") })
  const source = step("source", { run: () => ({ list: [1, 2], date: new Date(5) }) })
  const spoil = step("spoil", {
    needs: { source, skills: builtin.checkDuplicates },
    run: ({ needs }) => void [needs.skills, needs.source.list].forEach((list) => list.push(list.shift()))
  })
  let seen
  yield* project.builds({
    steps: [step("look", { needs: { source }, after: [spoil], run: ({ needs }) => void (seen = needs.source) })]
  })
  expect([seen, (yield* project.catalog).map(({ name }) => name)]).toEqual([
    { list: [1, 2], date: new Date(5) },
    ["a", "b"]
  ])
})

test("what is thrown is wrapped, an AggregateError is split, and bxagents' own errors pass as they are", function* () {
  const project = yield* sandbox()
  const own = new NotPortable({ file: "f", reason: "No." })
  const thrown = step("thrown", { run: () => Promise.reject(new AggregateError([new Refused(), own])) })
  const errors = yield* project.errors({
    steps: [thrown, step("later", { run: async () => Effect.fail(new Refused()) })]
  })
  expect(errors).toMatchObject([
    { cause: { _tag: "UnknownError", cause: { _tag: "Refused" } } },
    own,
    { cause: { _tag: "Refused" } }
  ])
})

test("after orders a step without keying it, and a listed built-in step runs", function* () {
  const project = yield* sandbox({ "skills/a/SKILL.md": skill("a") })
  const config = { steps: [builtin.lint, [[step("x", { version: 1, inputs: [], after: [builtin.publish] })]]] }
  const after = (files) =>
    Effect.map(Effect.andThen(project.write(files), project.attempt(config)), (report) =>
      ["lint-skills", "x"].map((name) => stepOf(report, name).status).join()
    )
  expect(yield* Effect.forEach([{}, { "skills/a/r": "" }, { "skills/b/SKILL.md": skill("a") }], after)).toEqual([
    "ran,ran",
    "ran,fresh",
    "ran,blocked"
  ])
})

test("steps may be listed before their needs", function* () {
  const project = yield* sandbox()
  const needing = (name, need) => step(name, { needs: { need } })
  const steps = [needing("c", "b"), needing("b", "a"), step("a"), needing("e", "d"), needing("d", "publish")]
  const ownOf = ({ steps: all }) => all.map(({ name }) => name).filter((name) => /^(.|publish)$/.test(name))
  expect(ownOf(yield* project.builds({ steps }))).toEqual(["a", "b", "c", "publish", "d", "e"])
  expect(ownOf(yield* project.builds({ steps }, { targets: ["c"] }))).toEqual(["a", "b", "c"])
})

test("a step's context can be spread, with its `out` and `signal`", function* () {
  const project = yield* sandbox()
  let copy
  yield* project.builds({ steps: [step("x", { run: (context) => void (copy = { ...context }) })] })
  expect(copy).toMatchObject({ out: expect.stringContaining(".bxagents"), signal: expect.any(AbortSignal) })
})

test("two disks in memory do not share a lock", function* () {
  const [one, other] = [yield* Deferred.make(), yield* Deferred.make()]
  const meeting = (mine, theirs) =>
    Effect.provide(
      build({
        root: "/p",
        steps: [step("meet", { run: () => Effect.andThen(Deferred.succeed(mine, 1), Deferred.await(theirs)) })]
      }),
      Memory.layerWith({ "/p/x": "" })
    )
  expect(yield* Effect.all([meeting(one, other), meeting(other, one)], { concurrency: 2 })).toMatchObject([
    { ok: true },
    { ok: true }
  ])
})

test("a build that a step of the same project starts fails at once", function* () {
  const project = yield* sandbox()
  const errors = yield* project.errors({ steps: [step("again", { run: () => build({ root: project.root }) })] })
  expect(errors).toMatchObject([{ cause: { errors: [{ code: "NESTED" }] } }])
})

test("a source that keeps changing fails the build, and a step that has finished does not run again", function* () {
  const project = yield* sandbox({ "skills/a/SKILL.md": skill("a") })
  const runs = { once: 0, writer: 0 }
  const writer = step("writer", {
    needs: { skills: builtin.skillContents },
    run: () => Effect.asVoid(project.write({ "skills/a/n": `${++runs.writer}` }))
  })
  expect(yield* project.errors({ steps: [step("once", { run: () => ++runs.once }), writer] })).toMatchObject([
    { code: "CHANGED", file: "skills/a/n" }
  ])
  expect(runs).toEqual({ once: 1, writer: 3 })
})

test("a step that leaves the config is forgotten, with the copy of its outputs", function* () {
  const project = yield* sandbox()
  const config = {
    cache: { maxSize: 0 },
    steps: [step("x", { version: 1, inputs: [], outputs: ["x"], run: ({ write }) => write("x", "") })]
  }
  const kept = Effect.map(
    project.fs.readDirectory(project.at(".build/.bxagents")),
    (names) => names.filter((name) => name.startsWith("kept-")).length
  )
  const [withStep, without] = yield* Effect.forEach([config, {}], (given) =>
    Effect.andThen(project.builds(given), kept)
  )
  expect(without).toBe(withStep - 1)
  expect(stepOf(yield* project.builds(config), "x").reason).toBe("no earlier run")
})

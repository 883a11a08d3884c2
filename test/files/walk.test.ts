import { expect, it } from "@effect/vitest"
import { layer } from "bxagents/node"
import { Effect, Layer } from "effect"
import { pacedTimes } from "../../src/disk/paced.ts"
import * as Platform from "../../src/disk/Platform.ts"
import { Run } from "../../src/disk/Run.ts"
import { seal, unseal } from "../../src/disk/Seal.ts"
import { hasSettled } from "../../src/disk/Stamp.ts"
import * as State from "../../src/disk/State.ts"
import { Contents } from "../../src/files/Contents.ts"
import * as Files from "../../src/files/Files.ts"
import * as Snapshot from "../../src/files/Snapshot.ts"
import * as Tree from "../../src/files/Tree.ts"
import { codeId } from "../../src/version.ts"
import { onEachDisk, sandbox, testOn } from "../support/Sandbox.ts"

const inRun = Effect.fnUntraced(function* (project, effect) {
  const run = Run.layer({
    platform: yield* Platform.make(project.root),
    outDir: project.at(".build"),
    readOnly: false,
    force: false,
    held: "",
    onWait: () => {}
  })
  return yield* Effect.provide(effect, Layer.provideMerge(Contents.layer, run))
})

const take = (project, rules = {}) =>
  Snapshot.take({ owner: "test", slot: "", folder: project.at("in"), label: "in", rules: Effect.succeed(rules) })

onEachDisk("a walk", (test) => {
  test("takes what its rules admit, reports each fault, and remembers the last reading", function* () {
    const project = yield* sandbox({ "in/a/one": "1", "in/skipped/two": "2" })
    yield* project.link("in/link", "a")
    const first = yield* inRun(project, take(project, { admits: (path) => path !== "skipped" }))
    expect(Tree.descendants(first.tree).map(([path, { kind }]) => `${path} ${kind}`)).toEqual([
      "a folder",
      "a/one file",
      "link other"
    ])
    expect(first.faults).toMatchObject([{ _tag: "UnsupportedFile", file: "in/link" }])
    yield* project.write({ "in/a/one": "changed" })
    const second = yield* inRun(project, take(project))
    expect([second.before.digest, Tree.at(second.tree, "a/one").size]).toEqual([first.tree.digest, 7])
  })

  test("has bytes that are checked when they are read again", function* () {
    const project = yield* sandbox({ "in/a": "one" })
    const reading = Effect.gen(function* () {
      const { tree } = yield* take(project)
      yield* project.write({ "in/a": "two" })
      return yield* (yield* Contents).read(
        Files.inFolder(project.at("in"), tree, "in"),
        [{ path: "a", file: Tree.at(tree, "a") }],
        String
      )
    })
    expect(yield* Effect.flip(inRun(project, reading))).toMatchObject({ file: "in/a", code: "CHANGED" })
  })
})

testOn(layer)("a stamp that is taken in the tick of the last change is not settled", function* () {
  const project = yield* sandbox()
  const { disk } = yield* Platform.make(project.root)
  const stamps = yield* Effect.replicateEffect(
    Effect.andThen(project.write({ new: "" }), disk.stat([project.at("new")])),
    20
  )
  expect(stamps.flat().map(({ settled }) => settled)).toContain(false)
})

it("the fixed date that stands for no ctime at all never settles", () => {
  expect(hasSettled(Date.UTC(2009, 3, 22, 19, 24, 48), Date.now())).toBe(false)
})

it.effect("a state from other code, or another umask, counts as empty", () =>
  Effect.gen(function* () {
    const state = State.decode(undefined, 0o022)
    state.setJson("step", "memory", 1)
    const file = Buffer.concat(yield* state.encode)
    const other = seal([Buffer.from(unseal(file).toString().replace(codeId, "x".repeat(codeId.length)))])
    expect(
      [
        [file, 0o022],
        [other, 0o022],
        [file, 0o077]
      ].map((args) => State.decode(...args).getJson("step", "memory"))
    ).toEqual([1, undefined, undefined])
  })
)

it.live("a long loop lets the event loop run", () =>
  Effect.gen(function* () {
    let [hasRun, sawIt] = [false, false]
    setImmediate(() => (hasRun = true))
    yield* pacedTimes(2000, () => {
      const end = performance.now() + (hasRun ? 0 : 0.1)
      while (performance.now() < end);
      sawIt = hasRun
    })
    expect(sawIt).toBe(true)
  })
)

import { EventEmitter } from "node:events"
import { writeFileSync } from "node:fs"
import { expect } from "@effect/vitest"
import { defineStep } from "bxagents"
import { layer, watch } from "bxagents/node"
import { Effect, Stream } from "effect"
import { Watcher } from "../../src/disk/Watcher.ts"
import * as Rounds from "../../src/node/Rounds.ts"
import * as NodeWatcher from "../../src/node/NodeWatcher.ts"
import { subscriptions } from "../../src/node/subscriptions.ts"
import { sandbox, skill, testOn } from "../support/Sandbox.ts"

const test = testOn(layer)

test("watch is a Stream of reports", function* () {
  const project = yield* sandbox({ "skills/a/SKILL.md": skill("a") })
  const reports = yield* watch({ root: project.root }).pipe(
    Stream.tap(() => project.write({ "skills/a/new.md": "" })),
    Stream.take(2),
    Stream.runCollect
  )
  expect(reports.map(({ written }) => written)).toEqual([9, 1])
})

test("nothing that the copy ignores counts as a change", function* () {
  const project = yield* sandbox({ "skills/a/SKILL.md": skill("a"), "skills/a/.git/x": "", "skills/drafts/x": "" })
  yield* project.builds()
  let changes = 0
  const watcher = yield* NodeWatcher.make(() => changes++)
  yield* Effect.provideService(project.builds({ skills: { exclude: ["drafts"] } }), Watcher, watcher)
  yield* project.write({
    "skills/a/.git/x": "1",
    "skills/a/.swap": "",
    "skills/drafts/x": "1",
    "README.md": "",
    ".build/app/x": ""
  })

  // Events come in order, so all of the above have been heard once this one is.
  watcher.path(project.at("last"))
  yield* project.fs.makeDirectory(project.at("last"))
  yield* Effect.promise(() => expect.poll(() => changes).toBeGreaterThan(0))
  expect(changes).toBe(1)
})

test("writing the same again, and a file that came and went, are echoes; an edit and a removal are not", function* () {
  const project = yield* sandbox({ same: "1", edited: "1" })
  const rounds = Rounds.make()
  const isEcho = (...events) => {
    for (const [file, isRename] of events) rounds.note(project.at(file), isRename)
    return rounds.end().isEcho
  }
  expect(isEcho(["same", false], ["edited", false])).toBe(false)
  yield* project.write({ edited: "2" })
  expect(isEcho(["same", false], ["edited", false])).toBe(false)
  expect(isEcho(["same", false], ["temporary", true], ["temporary", true])).toBe(true)
  expect(isEcho(["same", false], ["removed", true])).toBe(false)
})

test("a step that rewrites its input unchanged comes to rest", function* () {
  const project = yield* sandbox({ in: "same" })
  let runs = 0
  // The third build's echo starts no other, so only this edit can. If it did, the edit would come too late for that one.
  const onEvent = ({ _tag, step }) =>
    _tag === "Ended" &&
    step.name === "publish" &&
    runs === 3 &&
    setTimeout(writeFileSync, 200, project.at("in"), "edited")
  const seen = []
  const run = () =>
    Effect.flatMap(project.read("in"), (text) => (runs++, seen.push(text), Effect.asVoid(project.write({ in: text }))))
  yield* watch({ root: project.root, steps: [defineStep({ name: "x", inputs: ["in"], run })] }, { onEvent }).pipe(
    Stream.takeUntil(() => seen.at(-1) === "edited"),
    Stream.runDrain
  )
  expect(seen).toEqual(["same", "same", "same", "edited"])
})

test("a step that keeps changing its input is stopped, and the file is named", function* () {
  const project = yield* sandbox({ in: "0" })
  let count = 0
  const steps = [
    defineStep({ name: "x", inputs: ["in"], run: () => Effect.asVoid(project.write({ in: `${++count}` })) })
  ]
  const last = yield* watch({ root: project.root, steps }).pipe(
    Stream.takeUntil(({ warnings }) => warnings.length > 0),
    Stream.take(20),
    Stream.runLast
  )
  expect(last.value.warnings).toMatchObject([{ _tag: "WatchLoop", file: "in" }])
})

test("on macOS a source has one recursive watch, and running out of watches is an error", function* () {
  const project = yield* sandbox({ "skills/a/SKILL.md": skill("a"), "skills/a/ref/r.md": "" })
  const [watches, heard] = [[], []]
  const fakeWatch = (folder, ...rest) =>
    watches[
      watches.push(
        Object.assign(new EventEmitter(), { folder, recursive: rest[0].recursive, hear: rest.at(-1), close: () => {} })
      ) - 1
    ]
  const watcher = yield* NodeWatcher.make((path) => heard.push(path), subscriptions("darwin", fakeWatch))
  yield* Effect.provideService(project.builds(), Watcher, watcher)
  const inSource = watches.filter(({ folder, recursive }) => recursive || folder.startsWith(project.at("skills/a")))
  expect(inSource).toMatchObject([{ folder: project.at("skills"), recursive: true }])
  for (const name of ["a/.git/x", "a/ref/r.md"]) inSource[0].hear("change", name)
  expect(heard).toEqual([project.at("skills/a/ref/r.md")])
  inSource[0].emit("error", { code: "EMFILE" })
  expect(yield* Effect.flip(watcher.check)).toMatchObject({ code: "WATCHES" })
})

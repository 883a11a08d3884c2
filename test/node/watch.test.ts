import { expect } from "@effect/vitest"
import { layer, watch } from "bxagents/node"
import { Effect, Stream } from "effect"
import { Watcher } from "../../src/disk/Watcher.ts"
import * as Rounds from "../../src/node/Rounds.ts"
import * as NodeWatcher from "../../src/node/NodeWatcher.ts"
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

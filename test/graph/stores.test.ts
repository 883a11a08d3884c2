import { describe, expect, it } from "@effect/vitest"
import * as Memory from "bxagents/memory"
import { Effect, Fiber, Layer } from "effect"
import { TestClock } from "effect/testing"
import * as LocalStore from "../../src/graph/cache/LocalStore.ts"
import * as RemoteStore from "../../src/graph/cache/RemoteStore.ts"
import { Store } from "../../src/graph/cache/Store.ts"
import { cacheServer } from "../support/cacheServer.ts"
import { sandbox, testOn } from "../support/Sandbox.ts"

const key = (digit) => digit.repeat(64)
const local = LocalStore.layer({ dir: "/cache", maxSize: 10 })
const remoteAt = ({ url }) => RemoteStore.layer({ url, maxSize: 10 })

const open = Effect.gen(function* () {
  const [project, store] = [yield* sandbox(), yield* Store]
  let files = 0
  return {
    project,
    put: (name, text) => Effect.andThen(project.write({ entry: text }), store.put(key(name), project.at("entry"))),
    get: Effect.fnUntraced(function* (name) {
      const file = `got-${files++}`
      return (yield* store.get(key(name), project.at(file))) ? yield* project.read(file) : undefined
    })
  }
})

describe.each([
  ["local", local],
  ["remote", Layer.unwrap(Effect.map(cacheServer, remoteAt))]
])("the %s store", (_, layer) => {
  const test = testOn(Layer.provideMerge(layer, Memory.layer))

  test("gives back the latest entry under a key, and nothing under another", function* () {
    const { get, put } = yield* open
    yield* put("a", "old")
    yield* put("a", "new")
    expect([yield* get("a"), yield* get("b")]).toEqual(["new", undefined])
  })

  test("refuses an entry over its size", function* () {
    const { get, put } = yield* open
    expect((yield* Effect.flip(put("a", "eleven long"))).reason).toContain("larger")
    expect(yield* get("a")).toBeUndefined()
  })
})

it.effect("the local store drops the least recently used entry, and none of the user's files", () =>
  Effect.gen(function* () {
    const { get, project, put } = yield* open
    yield* project.write({ "../../../cache/mine.txt": "more than ten bytes" })
    for (const use of [put("a", "aaaa"), put("b", "bbbb"), get("a"), put("c", "cccc")])
      yield* Effect.andThen(TestClock.adjust(1000), use)
    expect([yield* get("a"), yield* get("b"), yield* get("c")]).toEqual(["aaaa", undefined, "cccc"])
    expect(yield* project.fs.exists("/cache/mine.txt")).toBe(true)
  }).pipe(Effect.provide(Layer.provideMerge(local, Memory.layer)))
)

it.effect("the remote store gives up on a server that hangs", () =>
  Effect.gen(function* () {
    const server = yield* cacheServer
    const asked = new Promise((resolve) => (server.misbehave = resolve))
    const fiber = yield* Effect.forkChild(
      Effect.provide(
        Effect.flatMap(open, ({ get }) => Effect.flip(get("a"))),
        remoteAt(server)
      )
    )
    yield* Effect.promise(() => asked)
    yield* TestClock.adjust("5 seconds")
    expect((yield* Fiber.join(fiber)).reason).toContain("in time")
  }).pipe(Effect.provide(Memory.layer))
)

import { createHmac } from "node:crypto"
import { expect, it } from "@effect/vitest"
import { CacheStore } from "bxagents"
import * as Memory from "bxagents/memory"
import { Effect, Fiber, Redacted } from "effect"
import { TestClock } from "effect/testing"
import * as Platform from "../../src/disk/Platform.ts"
import * as LocalStore from "../../src/engine/cache/LocalStore.ts"
import * as RemoteStore from "../../src/engine/cache/RemoteStore.ts"
import { cacheServer } from "../support/cacheServer.ts"
import { sandbox, testOn } from "../support/Sandbox.ts"

const test = testOn(Memory.layer)
const key = (digit) => digit.repeat(64)
const direct = { httpProxy: "", httpsProxy: "", noProxy: "" }

const remote = Effect.fnUntraced(function* (server, options = {}) {
  const project = yield* sandbox()
  const using = (use) =>
    Effect.provide(CacheStore.use(use), RemoteStore.layer({ url: server.url, maxSize: 10, proxy: direct, ...options }))
  return {
    put: (name, text) =>
      Effect.andThen(
        project.write({ entry: text }),
        using((store) => store.put(key(name), project.at("entry")))
      ),
    get: (name) =>
      Effect.flatMap(
        using((store) => store.get(key(name), project.at("got"))),
        (found) => (found ? project.read("got") : Effect.undefined)
      )
  }
})

test("the remote store gives back the latest entry under a key, and refuses one over its size", function* () {
  const { get, put } = yield* remote(yield* cacheServer)
  yield* Effect.all([put("a", "old"), put("a", "new")])
  expect(yield* Effect.flip(put("b", "eleven long"))).toMatchObject({ reason: expect.stringContaining("larger") })
  expect([yield* get("a"), yield* get("b")]).toEqual(["new", undefined])
})

test("entries are signed as Turborepo signs them, and one that fails the check is not used", function* () {
  const server = yield* cacheServer
  const signed = (secret) => remote(server, { team: "team_1", signatureKey: Redacted.make(secret) })
  yield* (yield* signed("right")).put("a", "body")
  const message = ["artifact-signature:v2", key("a"), "team_1", "body"].map(
    (field) => `${String.fromCharCode(field.length).padEnd(8, "\0")}${field}`
  )
  expect(server.requests[0].headers["x-artifact-tag"]).toBe(
    createHmac("sha256", "right").update(message.join("")).digest("base64")
  )
  expect(yield* (yield* signed("right")).get("a")).toBe("body")
  expect((yield* Effect.flip((yield* signed("wrong")).get("a"))).reason).toContain("not signed")
})

test("an upload follows a 307 without the token, is tried again after a 429, and does not count a 303 as stored", function* () {
  const [front, storage] = [yield* cacheServer, yield* cacheServer]
  const { get, put } = yield* remote(front, { token: Redacted.make("the-token") })
  const statuses = [429, 307, 302, 303]
  front.misbehave = (response, { url }) => response.writeHead(statuses.shift(), { location: storage.url + url }).end()
  yield* put("a", "moved")
  expect(yield* get("a")).toBe("moved")
  expect(yield* Effect.flip(put("b", "lost"))).toMatchObject({ reason: "the server answered 303", isDown: false })
  expect(storage.requests.map(({ headers, method }) => [method, headers.authorization])).toEqual([
    ["PUT", undefined],
    ["GET", undefined]
  ])
})

test("requests go through the proxy, unless the host is exempt", function* () {
  const [server, proxy] = [yield* cacheServer, yield* cacheServer]
  for (const noProxy of ["", "127.0.0.1"])
    yield* (yield* remote(server, { proxy: { ...direct, httpProxy: proxy.url, noProxy } })).put("a", "body")
  expect([proxy.requests.map(({ url }) => url), server.requests.length]).toEqual([
    [`${server.url}/v8/artifacts/${key("a")}`],
    1
  ])
})

it.effect("the remote store gives up on a server that hangs", () =>
  Effect.gen(function* () {
    const server = yield* cacheServer
    const asked = new Promise((resolve) => (server.misbehave = resolve))
    const fiber = yield* Effect.forkChild(Effect.flip((yield* remote(server)).get("a")))
    yield* Effect.promise(() => asked)
    yield* TestClock.adjust("5 seconds")
    expect(yield* Fiber.join(fiber)).toMatchObject({ reason: expect.stringContaining("in time"), isDown: true })
  }).pipe(Effect.provide(Memory.layer))
)

it.effect("the local store drops the least recently used entry, and none of the user's files", () =>
  Effect.gen(function* () {
    const project = yield* sandbox({ "cache/mine.txt": "more than ten bytes" })
    const opening = LocalStore.open(yield* Platform.make(project.root), { dir: project.at("cache"), maxSize: 10 })
    const inBuild = (use) => Effect.andThen(TestClock.adjust(1000), Effect.scoped(Effect.flatMap(opening, use)))
    const put = (name) =>
      Effect.andThen(
        project.write({ entry: "four" }),
        inBuild((store) => store.adopt(key(name), { path: project.at("entry"), size: 4 }))
      )
    const has = (name) =>
      Effect.map(
        inBuild((store) => store.find(key(name))),
        Boolean
      )
    yield* Effect.all([put("a"), put("b"), has("a"), put("c")])
    expect(yield* Effect.all([has("a"), has("b"), has("c"), project.has("cache/mine.txt")])).toEqual([
      true,
      false,
      true,
      true
    ])
  }).pipe(Effect.provide(Memory.layer))
)

import { expect } from "@effect/vitest"
import { CacheStore, defineStep } from "bxagents"
import { Effect, FileSystem } from "effect"
import * as Digest from "../../src/disk/Digest.ts"
import { cacheServer } from "../support/cacheServer.ts"
import { onEachDisk, sandbox, stepOf, tagsOf, writeFile } from "../support/Sandbox.ts"

const costly = defineStep({
  name: "costly",
  version: 1,
  inputs: ["in"],
  env: ["SECRET"],
  outputs: ["gen/"],
  run: Effect.fnUntraced(function* ({ out, root, warn }) {
    const fs = yield* FileSystem.FileSystem
    const text = yield* fs.readFileString(`${root}/in`)
    yield* writeFile(`${out}/gen/bin/rün.sh`, text)
    yield* fs.chmod(`${out}/gen/bin/rün.sh`, 0o755)
    yield* fs.makeDirectory(`${out}/gen/empty`)
    warn(`Saw ${text}.`)
    return { text }
  })
})

const expected = (text) => ({ bin: "Directory", "bin/rün.sh": `x${text}`, empty: "Directory" })
const statusOf = (report) => stepOf(report, "costly").status

/** A build in a checkout of its own. */
const elsewhere = Effect.fnUntraced(function* (remote, environment = {}) {
  const project = yield* sandbox({ in: "one" })
  const report = yield* project.builds({ steps: [costly], cache: { remote } }, { environment })
  expect(yield* project.tree(".build/gen")).toEqual(expected("one"))
  return { project, report }
})

/** The entry with another manifest, whose own digest is right. */
const forged = (entry, alter) => {
  const start = 12 + Digest.length
  const end = start + Number(entry.toString("latin1", 0, 12))
  const manifest = Buffer.from(JSON.stringify(alter(JSON.parse(entry.toString("utf8", start, end)))))
  return Buffer.concat([
    Buffer.from(String(manifest.length).padStart(12, "0") + Digest.of(manifest)),
    manifest,
    entry.subarray(end)
  ])
}

onEachDisk("the cache", (test) => {
  test("restores an earlier state with its outputs, modes, result and warnings", function* () {
    const project = yield* sandbox()
    let seen
    const steps = [defineStep({ name: "use", needs: { costly }, run: ({ needs }) => void (seen = needs.costly) })]
    const reports = yield* Effect.forEach(["one", "two", "one"], (text) =>
      Effect.andThen(project.write({ in: text }), project.builds({ steps }))
    )
    expect(reports.map(statusOf)).toEqual(["ran", "ran", "restored"])
    expect([seen, reports[2].warnings]).toEqual([{ text: "one" }, reports[0].warnings])
    expect(yield* project.tree(".build/gen")).toEqual(expected("one"))
  })

  test("is shared through a server, and keeps the token and env values to itself", function* () {
    const server = yield* cacheServer
    const environment = {
      BXAGENTS_CACHE_URL: server.url,
      BXAGENTS_CACHE_TOKEN: "the-token",
      BXAGENTS_CACHE_TEAM: "blue",
      SECRET: "the-secret"
    }
    yield* elsewhere(undefined, environment)
    const { project, report } = yield* elsewhere(undefined, environment)
    expect(statusOf(report)).toBe("restored")
    expect(server.requests.map(({ method }) => method)).toEqual(["GET", "PUT", "GET"])
    expect(server.requests[1]).toMatchObject({
      url: expect.stringMatching(/^\/v8\/artifacts\/[0-9a-f]{64}\?slug=blue$/),
      headers: { authorization: "Bearer the-token" }
    })
    expect(
      [JSON.stringify(report), yield* project.read(".build/.bxagents/state"), ...server.entries.values()].join()
    ).not.toMatch(/the-token|the-secret/)
  })

  test("uploads nothing when it is read-only", function* () {
    const server = yield* cacheServer
    yield* elsewhere({ url: server.url, readOnly: true })
    expect(server.requests.map(({ method }) => method)).toEqual(["GET"])
  })

  test("goes through a store that the program provides", function* () {
    const fs = yield* FileSystem.FileSystem
    const share = yield* fs.makeTempDirectoryScoped()
    const store = {
      get: (key, to) => Effect.isSuccess(fs.copyFile(`${share}/${key}`, to)),
      put: (key, from) => fs.copyFile(from, `${share}/${key}`)
    }
    const runs = yield* Effect.provideService(Effect.replicateEffect(elsewhere(), 2), CacheStore, store)
    expect(runs.map(({ report }) => statusOf(report))).toEqual(["ran", "restored"])
  })

  test("restores a large file and a large result", function* () {
    const project = yield* sandbox()
    const [content, seen] = [Buffer.alloc(9 * 2 ** 20, "abc"), []]
    const big = defineStep({
      name: "big",
      version: 1,
      inputs: [],
      outputs: ["big"],
      run: ({ out }) => Effect.as(writeFile(`${out}/big`, content), content.toString())
    })
    const config = {
      cache: { dir: "cache" },
      steps: [defineStep({ name: "use", needs: { big }, run: ({ needs }) => void seen.push(needs.big.length) })]
    }
    yield* project.builds(config)
    yield* project.remove(".build")
    expect(stepOf(yield* project.builds(config), "big").status).toBe("restored")
    expect([seen, (yield* project.read(".build/big")) === content.toString()]).toEqual([
      [content.length, content.length],
      true
    ])
  })

  const answering = (status) => (server) =>
    Effect.sync(() => (server.misbehave = (response) => response.writeHead(status).end()))
  const holding = (alter) => (server) =>
    Effect.sync(() => server.entries.forEach((entry, key) => server.entries.set(key, alter(entry))))
  const withFileAt = (path) =>
    holding((entry) => forged(entry, (manifest) => ({ ...manifest, files: [manifest.files[0].with(0, path)] })))

  for (const [title, spoil] of [
    ["a refused token", answering(403)],
    ["a 503", answering(503)],
    ["a server that is down", (server) => server.stop],
    [
      "an oversized entry",
      (server) =>
        Effect.sync(
          () => (server.misbehave = (response) => response.writeHead(200, { "content-length": 2 ** 40 }).write("x"))
        )
    ],
    ["a login page", holding(() => Buffer.from("<html>Sign in</html>"))],
    ["a cut entry", holding((entry) => entry.subarray(0, -1))],
    [
      "an entry with other content than its manifest says",
      holding((entry) => Buffer.concat([entry.subarray(0, -3), Buffer.from("two")]))
    ],
    ["another step's entry", holding((entry) => forged(entry, (manifest) => ({ ...manifest, key: "other" })))],
    ["an entry that escapes", withFileAt("gen/../../../../../../escaped")],
    ["an entry beyond the outputs", withFileAt("escaped")],
    ["an entry with a file in a folder's place", withFileAt("gen/empty")]
  ]) {
    test(`gives one warning and a normal run for ${title}`, function* () {
      const server = yield* cacheServer
      const remote = { url: server.url, token: "the-token" }
      yield* elsewhere(remote)
      yield* spoil(server)
      const { project, report } = yield* elsewhere(remote)
      expect([statusOf(report), tagsOf(report.warnings)]).toEqual(["ran", ["CacheFailed", "StepWarning"]])
      expect(JSON.stringify(report)).not.toContain("the-token")
      expect(Object.keys(yield* project.tree("..")).join()).not.toContain("escaped")
    })
  }
})

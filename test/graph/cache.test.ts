import { expect } from "@effect/vitest"
import { defineStep } from "bxagents"
import { Effect, FileSystem, Stream } from "effect"
import * as Tar from "effect/encoding/Tar"
import { seal } from "../../src/disk/Seal.ts"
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

const archiveOf = (...members) =>
  Stream.fromIterable(members).pipe(Stream.pipeThroughChannel(Tar.encode()), Stream.runCollect, Effect.map(seal))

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

  const answering = (status) => (server) =>
    Effect.sync(() => (server.misbehave = (response) => response.writeHead(status).end()))
  const holding = (alter) => (server) =>
    Effect.forEach([...server.entries], ([key, entry]) =>
      Effect.map(alter(entry), (bytes) => server.entries.set(key, bytes))
    )
  const replacing = (from, to) =>
    holding((entry) =>
      Effect.succeed(seal([Buffer.from(entry.toString("latin1", 0, entry.length - 43).replace(from, to), "latin1")]))
    )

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
    ["a cut entry", holding((entry) => Effect.succeed(entry.subarray(0, 700)))],
    ["an entry with other content than its manifest says", replacing("one\0", "two\0")],
    ["an entry that escapes", holding(() => archiveOf(Tar.file("out/gen/../../../../../../escaped", "x")))],
    ["an entry beyond the outputs", holding(() => archiveOf(Tar.file("out/app/public/index.bxm", "x")))],
    [
      "an entry with a link",
      holding(() => archiveOf(Tar.directory("out/gen"), Tar.symlink("out/gen/link", "../../..")))
    ]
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

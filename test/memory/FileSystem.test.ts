/** The disk in memory answers as the real one does. */
import { expect } from "@effect/vitest"
import { Effect, Stream } from "effect"
import { onEachDisk, sandbox } from "../support/Sandbox.ts"

onEachDisk("FileSystem", (test) => {
  test("streams, seeks and appends", function* () {
    const { at, fs, read } = yield* sandbox()
    yield* Stream.run(Stream.encodeText(Stream.make("abc", "def")), fs.sink(at("f")))
    yield* Stream.run(Stream.encodeText(Stream.make("g")), fs.sink(at("f"), { flag: "a" }))
    expect(yield* read("f")).toBe("abcdefg")
    expect(
      yield* Stream.mkString(Stream.decodeText(fs.stream(at("f"), { offset: 2, bytesToRead: 3, chunkSize: 2 })))
    ).toBe("cde")
  })

  test("copies, lists and removes trees, never through a link", function* () {
    const { at, fs, link, tree } = yield* sandbox({ "a/b/c": "c" })
    yield* fs.copy(at("a"), at("copy"))
    yield* link("copy/link", "../a")
    expect((yield* fs.readDirectoryEntries(at("copy"))).map(({ type }) => type).toSorted()).toEqual([
      "Directory",
      "SymbolicLink"
    ])
    yield* fs.remove(at("copy"), { recursive: true })
    expect(yield* tree(".")).toEqual({ a: "Directory", "a/b": "Directory", "a/b/c": "-c" })
  })

  test("removes a folder without `recursive` only if it is empty", function* () {
    const { at, fs, remove } = yield* sandbox({ "a/f": "" })
    expect(yield* Effect.isSuccess(fs.remove(at("a")))).toBe(false)
    yield* remove("a/f")
    yield* fs.remove(at("a"))
    expect(yield* fs.exists(at("a"))).toBe(false)
  })

  test("renames links themselves, and refuses what would lose files", function* () {
    const { at, fs, link, tree } = yield* sandbox({ "a/f": "", "b/g": "", file: "" })
    const refused = [
      ["file", "a"],
      ["a", "file"],
      ["a", "b"],
      ["a", "a/inner"]
    ]
    const errors = yield* Effect.forEach(refused, ([from, to]) => Effect.flip(fs.rename(at(from), at(to))))
    expect(errors.map(({ reason }) => reason.cause.code)).toEqual(["EISDIR", "ENOTDIR", "ENOTEMPTY", "EINVAL"])
    yield* link("link", "a")
    yield* fs.rename(at("link"), at("file"))
    expect(yield* tree(".")).toEqual({ a: "Directory", "a/f": "-", b: "Directory", "b/g": "-", file: "SymbolicLink" })
  })

  test("fails with the same reasons", function* () {
    const { at, fs } = yield* sandbox({ f: "" })
    const calls = [
      fs.readFile(at("absent")),
      fs.writeFileString(at("f"), "", { flag: "wx" }),
      fs.readDirectory(at("f"))
    ]
    expect((yield* Effect.forEach(calls, Effect.flip)).map(({ reason }) => reason._tag)).toEqual([
      "NotFound",
      "AlreadyExists",
      "BadResource"
    ])
  })
})

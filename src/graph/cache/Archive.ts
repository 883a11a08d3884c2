/**
 * A cache entry as a file: a tar archive of `manifest.json` and `out/…`, followed by the digest of that archive.
 * Whoever can write to a cache can put anything there, so unpacking trusts nothing in it.
 */
import * as Effect from "effect/Effect"
import * as Tar from "effect/encoding/Tar"
import * as FileSystem from "effect/FileSystem"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import * as Digest from "../../disk/Digest.ts"
import { modeOf } from "../../disk/Disk.ts"
import { bare, contains, join } from "../../disk/paths.ts"
import * as Tree from "../../disk/Tree.ts"
import { limits } from "../../disk/Rules.ts"
import { Warning } from "../../report/Warning.ts"
import type { Outputs } from "../Outputs.ts"
import { CacheError } from "./Store.ts"

const Manifest = Schema.Struct({
  key: Schema.String,
  result: Schema.String,
  warnings: Schema.Array(Warning),
  /** The digest of the output tree. */
  outputs: Schema.String
})
export type Manifest = typeof Manifest.Type

const manifestName = "manifest.json"
const largestManifest = 64 * 2 ** 20
const outPrefix = "out/"
const chunkSize = 2 ** 20

const failingWith = (reason: string) =>
  Effect.mapError((error: unknown) => (error instanceof CacheError ? error : new CacheError({ reason })))

export const pack = Effect.fnUntraced(function* (
  manifest: Manifest,
  { folder, tree }: Outputs,
  file: string
): Effect.fn.Return<void, unknown, FileSystem.FileSystem> {
  const fs = yield* FileSystem.FileSystem
  const members = Tree.descendants(tree).map(([path, node]) =>
    node.kind === "file"
      ? Tar.fileStream(
          outPrefix + path,
          node.size,
          fs.stream(join(folder, path), { chunkSize: Math.min(chunkSize, node.size + 1) }),
          {
            mode: node.executable ? 0o755 : 0o644
          }
        )
      : Tar.directory(outPrefix + path)
  )
  yield* Stream.fromIterable([Tar.file(manifestName, JSON.stringify(manifest)), ...members]).pipe(
    Stream.pipeThroughChannel(Tar.encode()),
    Stream.run(fs.sink(file))
  )
  yield* fs.writeFileString(file, yield* Digest.ofStream(fs.stream(file, { chunkSize })), { flag: "a" })
}, failingWith("the entry could not be packed"))

/** The path in the step's `out` folder, if the member is a plain file or folder that the step may write. */
const placeOf = ({ path: name, type }: Tar.Header, declared: ReadonlyArray<string>): string | undefined => {
  const path = bare(name.slice(outPrefix.length))
  const separators = process.platform === "win32" ? /[/\\:]/ : "/"
  if (!name.startsWith(outPrefix) || path.split(separators).some((part) => ["", ".", ".."].includes(part)))
    return undefined
  const isDeclared = (output: string) => {
    if (type === "Directory") return output.startsWith(`${path}/`) || (output.endsWith("/") && contains(output, path))
    return type === "File" && (output.endsWith("/") ? path.startsWith(output) : path === output)
  }
  return declared.some(isDeclared) ? path : undefined
}

/** Unpacks into `folder`, which must be new. The caller checks the resulting tree against the manifest. */
export const unpack = Effect.fnUntraced(function* (
  file: string,
  declared: ReadonlyArray<string>,
  folder: string
): Effect.fn.Return<Manifest, unknown, FileSystem.FileSystem> {
  const fs = yield* FileSystem.FileSystem
  const size = Math.max(0, Number((yield* fs.stat(file)).size) - Digest.length)
  const archive = fs.stream(file, { bytesToRead: size, chunkSize })
  const text = <E>(bytes: Stream.Stream<Uint8Array, E>) => Stream.mkString(Stream.decodeText(bytes))
  if ((yield* Digest.ofStream(archive)) !== (yield* text(fs.stream(file, { offset: size })))) {
    return yield* new CacheError({ reason: "an entry is cut or corrupt" })
  }

  let manifest: string | undefined
  let members = 0
  yield* fs.makeDirectory(folder)
  yield* archive.pipe(
    Stream.pipeThroughChannel(Tar.decode()),
    Stream.runForEach(({ body, header }): Effect.Effect<unknown, unknown> => {
      if (header.path === manifestName && header.size <= largestManifest)
        return Effect.map(text(body), (json) => (manifest = json))
      const path = placeOf(header, declared)
      if (path === undefined || ++members > limits.entries) {
        return Effect.fail(new CacheError({ reason: "an entry holds more than plain files under the step's outputs" }))
      }
      return header.type === "Directory"
        ? fs.makeDirectory(join(folder, path))
        : Stream.run(body, fs.sink(join(folder, path), { flag: "wx", mode: modeOf((header.mode & 0o100) !== 0) }))
    })
  )
  return yield* Schema.decodeUnknownEffect(Schema.fromJsonString(Manifest))(manifest)
}, failingWith("an entry is no valid archive"))

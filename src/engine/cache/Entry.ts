/**
 * A cache entry as a file: the manifest's length and digest, the manifest, the result, and then each file's bytes. The
 * manifest has the digest of all that follows it. Whoever can write to a cache can put anything there, so reading trusts
 * nothing.
 */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Digest from "../../disk/Digest.ts"
import { plainMode } from "../../disk/Disk.ts"
import { parentOf } from "../../disk/paths.ts"
import { Run } from "../../disk/Run.ts"
import { Contents } from "../../files/Contents.ts"
import * as Files from "../../files/Files.ts"
import { limits } from "../../files/Rules.ts"
import * as Tree from "../../files/Tree.ts"
import { smallFileBytes } from "../../files/Walk.ts"
import type { IoFailed } from "../../report/Errors.ts"
import { Warning } from "../../report/Warning.ts"
import { allows } from "../Outputs.ts"
import { CacheError } from "./CacheStore.ts"

export interface Entry {
  readonly result: string
  readonly files?: Files.Files | undefined
  readonly warnings: ReadonlyArray<Warning>
  /** In an index: for each way in which the step has run, the names of what it read. */
  readonly variants?: ReadonlyArray<ReadonlyArray<string>> | undefined
}

const Size = Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))
const Withheld = Schema.Literals([0, 0o004, 0o040, 0o044])

const Manifest = Schema.Struct({
  key: Schema.String,
  result: Schema.Tuple([Size, Schema.String]),
  warnings: Schema.Array(Warning),
  variants: Schema.optional(Schema.Array(Schema.Array(Schema.String))),
  folders: Schema.Array(Schema.Tuple([Schema.String, Withheld])),
  files: Schema.Array(Schema.Tuple([Schema.String, Size, Schema.String, Schema.Boolean, Withheld]))
})

const decodeManifest = Schema.decodeUnknownEffect(Schema.fromJsonString(Manifest))

const lengthDigits = 12
const headLength = lengthDigits + Digest.length
const partBytes = 4 * smallFileBytes

/** Gives the entry's size, or writes nothing if that is above `maxSize`. */
export const write = Effect.fnUntraced(function* (
  to: string,
  key: string,
  { files = Files.empty, variants, warnings, ...entry }: Entry,
  maxSize: number
): Effect.fn.Return<number | undefined, IoFailed, Run | Contents> {
  const { describe, disk } = (yield* Run).platform
  const contents = yield* Contents
  const all = Tree.descendants(files.tree)
  const members = all.flatMap(([path, file]) => (file.kind === "file" ? [{ path, file }] : []))
  const result = Buffer.from(entry.result)
  const manifest = Buffer.from(
    JSON.stringify({
      key,
      result: [result.length, Digest.of(result)],
      warnings,
      variants,
      folders: all.flatMap(([path, node]) => (node.kind === "folder" ? [[path, node.withheld]] : [])),
      files: members.map(({ file, path }) => [path, file.size, file.digest, file.executable, file.withheld])
    })
  )
  let parts: Array<Uint8Array> = [
    Buffer.from(String(manifest.length).padStart(lengthDigits, "0") + Digest.of(manifest)),
    manifest,
    result
  ]
  const size = members.reduce((sum, { file }) => sum + file.size, headLength + manifest.length + result.length)
  if (size > maxSize) return undefined

  const mode = all.some(([, node]) => node.kind !== "other" && node.withheld !== 0) ? 0o600 : plainMode
  let held = 0
  const flush = Effect.suspend(() =>
    Effect.map(disk.append({ path: to, content: parts, mode }), () => void ([parts, held] = [[], 0]))
  )
  for (const member of members) {
    const { file, path } = member
    if (file.size <= partBytes || contents.inMemory(file.digest) !== undefined) {
      yield* contents.read(files, [member], (content) => parts.push(content))
      if ((held += file.size) > partBytes) yield* flush
      continue
    }
    for (let offset = 0; offset < file.size; offset += partBytes) {
      const part = yield* disk.readPart(files.locate(path, file), offset, Math.min(partBytes, file.size - offset))
      if (part.length === 0) return yield* describe(files.locate(path, file), "read", "CHANGED")
      parts.push(part)
      yield* flush
    }
  }
  yield* flush
  return size
})

const corrupt = () => new CacheError({ reason: "an entry is cut or corrupt" })

const isPlain = (path: string) =>
  !path
    .split(process.platform === "win32" ? /[/\\:]/ : "/")
    .some((part) => ["", ".", ".."].includes(part) || part.includes("\0"))

export const read = Effect.fnUntraced(function* (
  from: string,
  size: number,
  key: string,
  outputs: ReadonlyArray<string>
): Effect.fn.Return<Entry, CacheError | IoFailed, Run | Contents> {
  const { platform, scratch } = yield* Run
  const { disk } = platform
  const contents = yield* Contents
  // Most entries are small, and one read then serves for all of their parts.
  const start = yield* disk.readPart(from, 0, Math.min(size, partBytes))
  let offset = 0
  const next = (length: number) => {
    const at = offset
    if (!Number.isSafeInteger(length) || length < 0 || (offset += length) > size) return Effect.fail(corrupt())
    return offset <= start.length ? Effect.succeed(start.subarray(at, offset)) : disk.readPart(from, at, length)
  }
  const checked = (length: number, digest: string) =>
    Effect.filterOrFail<Buffer, CacheError | IoFailed, never, CacheError>(
      next(length),
      (bytes) => Digest.of(bytes) === digest,
      corrupt
    )

  const head = (yield* next(headLength)).toString("latin1")
  const manifest = yield* Effect.mapError(
    decodeManifest((yield* checked(Number(head.slice(0, lengthDigits)), head.slice(lengthDigits))).toString()),
    corrupt
  )
  if (manifest.key !== key) return yield* new CacheError({ reason: "an entry does not fit its step" })
  const draft = new Tree.Draft(Tree.empty)
  const isFree = (path: string, isFolder: boolean) =>
    isPlain(path) &&
    allows(outputs, path, isFolder) &&
    Tree.at(draft.tree, path) === undefined &&
    Tree.at(draft.tree, parentOf(path))?.kind === "folder"
  const misplaced = () => new CacheError({ reason: "an entry holds more than plain files under the step's outputs" })
  if (manifest.folders.length + manifest.files.length > limits.entries) return yield* misplaced()
  for (const [path, withheld] of manifest.folders) {
    if (!isFree(path, true)) return yield* misplaced()
    draft.set(path, Tree.folder(new Map(), { withheld }))
  }

  const result = (yield* checked(...manifest.result)).toString()
  const places = new Map<string, string>()
  for (const [path, length, digest, executable, withheld] of manifest.files) {
    if (!isFree(path, false)) return yield* misplaced()
    if (size <= partBytes) {
      draft.set(path, contents.hold(yield* checked(length, digest), { executable, withheld }))
      continue
    }
    const to = yield* scratch
    for (let left = length; left > 0 || !places.has(path); left -= partBytes) {
      yield* disk.append({ path: to, content: yield* next(Math.min(left, partBytes)), mode: 0o600 })
      places.set(path, to)
    }
    const stamp = yield* platform.stat(to)
    if ((yield* disk.digest(to)) !== digest) return yield* corrupt()
    draft.set(path, { kind: "file", digest, size: length, executable, withheld, stamp })
  }
  const files = { ...Files.empty, tree: draft.tree, locate: (path: string) => places.get(path) ?? from }
  return { result, files, warnings: manifest.warnings, variants: manifest.variants }
})

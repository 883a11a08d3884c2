/**
 * Gives files' bytes exactly as a walk saw them, so that what was validated is what gets published. Bytes that the walk
 * read stay in memory up to a budget; any others are read again and checked against their digest.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Digest from "../disk/Digest.ts"
import { type Disk, isFailure, meansAbsent, type Sized } from "../disk/Disk.ts"
import { paced } from "../disk/paced.ts"
import * as Permissions from "../disk/Permissions.ts"
import { Run } from "../disk/Run.ts"
import * as Stamp from "../disk/Stamp.ts"
import type { IoFailed } from "../report/Errors.ts"
import type { Files } from "./Files.ts"
import type * as Tree from "./Tree.ts"

/** A file of some `Files`, with its path there. */
export interface Entry {
  readonly path: string
  readonly file: Tree.File
}

export class Contents extends Context.Service<
  Contents,
  {
    /** Keeps the bytes if there is room. */
    readonly offer: (digest: Digest.Digest, content: Uint8Array) => void
    /** A file that exists only in memory. */
    readonly hold: (content: string | Uint8Array, permissions?: Permissions.Permissions) => Tree.File
    /** Undoes one `hold`, once the bytes are on the disk. */
    readonly release: (digest: Digest.Digest) => void
    readonly inMemory: (digest: Digest.Digest) => Uint8Array | undefined
    /** Hands each file's bytes to `use`, so that they need not all be in memory together. Only the results are in order, not the calls. */
    readonly read: <F extends Entry, A>(
      files: Files,
      entries: ReadonlyArray<F>,
      use: (content: Uint8Array, entry: F) => A
    ) => Effect.Effect<Array<A>, IoFailed>
    /** For a file of any size. */
    readonly copy: (files: Files, entry: Entry, to: string, disk: Disk) => Effect.Effect<void, IoFailed>
  }
>()("bxagents/files/Contents") {
  static readonly layer: Layer.Layer<Contents, never, Run> = Layer.effect(
    Contents,
    Run.useSync((run) => make(run))
  )
}

const budgetBytes = 16 * 2 ** 20

const make = ({ platform }: Run["Service"]): Contents["Service"] => {
  const held = new Map<Digest.Digest, Uint8Array>()
  const offered = new Map<Digest.Digest, Uint8Array>()
  const holders = new Map<Digest.Digest, number>()
  let offeredBytes = 0
  const inMemory = (digest: Digest.Digest) => offered.get(digest) ?? held.get(digest)
  const changed = (path: string) => platform.describe(path, "read", "CHANGED")

  const offer = (digest: Digest.Digest, content: Uint8Array) => {
    if (offered.has(digest)) return
    offeredBytes += content.length
    if (offeredBytes <= budgetBytes) offered.set(digest, content)
    // A project this large needs the memory more than it needs a few reads less.
    else if (offeredBytes > 3 * budgetBytes && offered.size > 0) offered.clear()
  }

  return {
    offer,
    inMemory,
    hold: (given, { executable, withheld } = Permissions.ordinary) => {
      const content = Buffer.from(given)
      const digest = Digest.of(content)
      held.set(digest, content)
      holders.set(digest, (holders.get(digest) ?? 0) + 1)
      return { kind: "file", digest, size: content.length, executable, withheld }
    },
    release: (digest) => {
      const left = (holders.get(digest) ?? 0) - 1
      if (left >= 0) holders.set(digest, left)
      if (left !== 0) return
      offer(digest, held.get(digest)!)
      held.delete(digest)
    },
    read: Effect.fnUntraced(function* <F extends Entry, A>(
      files: Files,
      entries: ReadonlyArray<F>,
      use: (content: Uint8Array, entry: F) => A
    ) {
      const results = Array<A>(entries.length)
      const absent: Array<Sized & { readonly index: number }> = []
      yield* paced(entries, (entry, index) => {
        const content = inMemory(entry.file.digest)
        if (content !== undefined) results[index] = use(content, entry)
        else absent.push({ path: files.locate(entry.path, entry.file), size: entry.file.size, index })
      })
      if (absent.length === 0) return results
      const outcomes = yield* platform.disk.read(absent, (content, { index, path }) =>
        Digest.of(content) === entries[index]!.file.digest
          ? void (results[index] = use(content, entries[index]!))
          : changed(path)
      )
      const index = outcomes.findIndex(isFailure)
      if (index === -1) return results
      const failure = outcomes[index]!
      return yield* isReplaced(failure) ? changed(absent[index]!.path) : failure
    }),
    copy: Effect.fnUntraced(function* (files, { file, path }, to, disk) {
      const [content, mode] = [inMemory(file.digest), Permissions.toMode(file)]
      if (content !== undefined) return yield* disk.create([{ path: to, content, mode }])
      const from = files.locate(path, file)
      yield* Effect.mapError(disk.copy(from, to, mode), (failure) => (isReplaced(failure) ? changed(from) : failure))
      const [stamp] = yield* disk.stat([from])
      if (stamp !== undefined && !isFailure(stamp) && Stamp.proves(file.stamp, stamp)) return
      if ((yield* disk.digest(to)) !== file.digest) return yield* changed(from)
    })
  }
}

/** The file was there when it was digested, so it has changed since. */
const isReplaced = ({ code }: IoFailed): boolean => meansAbsent(code) || code === "EISDIR" || code === "ELOOP"

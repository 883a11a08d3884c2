/**
 * Gives files' bytes exactly as a walk saw them, so that what was validated is what gets published. Bytes that the walk
 * read are kept up to a budget; any others are read again and checked against their digest.
 */
import * as Effect from "effect/Effect"
import type { IoFailed } from "../report/Errors.ts"
import * as Digest from "./Digest.ts"
import { isFailure, type Sized } from "./Disk.ts"
import { paced } from "./paced.ts"
import type { Platform } from "./Platform.ts"
import * as Stamp from "./Stamp.ts"
import type * as Tree from "./Tree.ts"

/** Larger files are streamed. */
export const smallFileBytes: number = 2 ** 20

const budgetBytes = 16 * 2 ** 20

export interface Located {
  readonly path: string
  readonly file: Pick<Tree.File, "digest" | "size">
}

export interface Contents {
  /** Keeps the bytes if there is room. */
  readonly offer: (digest: Digest.Digest, content: Uint8Array) => void
  /** A file that exists only in memory. */
  readonly hold: (text: string) => Tree.File
  /** Hands each file's bytes to `use`, so that they need not all be in memory together. */
  readonly read: <F extends Located, A>(
    files: ReadonlyArray<F>,
    use: (content: Uint8Array, file: F) => A
  ) => Effect.Effect<Array<A>, IoFailed>
  /** For a file of any size. */
  readonly copy: (from: string, file: Tree.File, to: string) => Effect.Effect<void, IoFailed>
}

export const make = ({ describe, disk }: Platform): Contents => {
  const held = new Map<Digest.Digest, Uint8Array>()
  const kept = new Map<Digest.Digest, Uint8Array>()
  let offeredBytes = 0
  const bytesOf = (digest: Digest.Digest) => kept.get(digest) ?? held.get(digest)

  return {
    offer: (digest, content) => {
      offeredBytes += content.length
      if (offeredBytes <= budgetBytes) kept.set(digest, content)
      // A project this large needs the memory more than it needs a few reads less.
      else if (offeredBytes > 3 * budgetBytes && kept.size > 0) kept.clear()
    },
    hold: (text) => {
      const content = Buffer.from(text)
      const digest = Digest.of(content)
      held.set(digest, content)
      return { kind: "file", digest, size: content.length, executable: false }
    },
    read: Effect.fnUntraced(function* <F extends Located, A>(
      files: ReadonlyArray<F>,
      use: (content: Uint8Array, file: F) => A
    ) {
      const results = Array<A>(files.length)
      const absent: Array<Sized & { readonly index: number }> = []
      yield* paced(files, (located, index) => {
        const content = bytesOf(located.file.digest)
        if (content === undefined) absent.push({ path: located.path, size: located.file.size, index })
        else results[index] = use(content, located)
      })
      const outcomes = yield* disk.read(absent, (content, { index, path }) => {
        if (Digest.of(content) !== files[index]!.file.digest) return describe(path, "read", "CHANGED")
        return void (results[index] = use(content, files[index]!))
      })
      const failure = outcomes.find(isFailure)
      return failure === undefined ? results : yield* failure
    }),
    copy: Effect.fnUntraced(function* (from, file, to) {
      const content = bytesOf(file.digest)
      if (content !== undefined) return yield* disk.create([{ path: to, content, executable: file.executable }])
      yield* disk.copy(from, to, file.executable)
      const [stamp] = yield* disk.stat([from])
      if (stamp !== undefined && !isFailure(stamp) && Stamp.proves(file.stamp, stamp)) return
      if ((yield* disk.digest(to)) !== file.digest) return yield* describe(from, "copy", "CHANGED")
    })
  }
}

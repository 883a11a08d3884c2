/**
 * The only code that deletes anything in a destination. It looks at each file again just before, since a running app or
 * an editor may have written to it after the destination was read.
 */
import * as Effect from "effect/Effect"
import type { Digest } from "../disk/Digest.ts"
import { meansAbsent } from "../disk/Disk.ts"
import { join } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import * as Stamp from "../disk/Stamp.ts"
import type * as Tree from "../files/Tree.ts"
import type { IoFailed } from "../report/Errors.ts"

export interface Eraser {
  readonly folder: string
  /** False for a path that must be left alone. */
  readonly covers: (path: string) => boolean
  readonly wasWritten: (path: string, digest: Digest) => Effect.Effect<boolean>
  /** Deals with an entry that no build wrote. */
  readonly onForeign: (path: string, stamp: Stamp.Stamp) => Effect.Effect<void, IoFailed, Run>
}

/** Whether the entry is a file as some build wrote it. `known` is what the last reading found there. */
export const isOutput = Effect.fnUntraced(function* (
  { folder, wasWritten }: Eraser,
  path: string,
  stamp: Stamp.Stamp,
  known: Tree.Node | undefined
): Effect.fn.Return<boolean, never, Run> {
  if (stamp.kind !== "file") return false
  if (known?.kind === "file" && Stamp.proves(known.stamp, stamp)) return yield* wasWritten(path, known.digest)
  const { disk } = (yield* Run).platform
  return yield* Effect.matchEffect(disk.digest(join(folder, path)), {
    onSuccess: (digest) => wasWritten(path, digest),
    onFailure: () => Effect.succeed(false)
  })
})

/** Empties the place `path`, file by file, and gives the number of files that were there. */
export const erase = Effect.fnUntraced(function* (
  eraser: Eraser,
  path: string,
  known: Tree.Node | undefined
): Effect.fn.Return<number, IoFailed, Run> {
  const { platform } = yield* Run
  const { disk } = platform
  const entry = join(eraser.folder, path)
  const stamp = yield* platform.stat(entry)
  if (stamp === undefined) return 0
  if (stamp.kind !== "folder") {
    yield* (yield* isOutput(eraser, path, stamp, known)) ? disk.remove(entry) : eraser.onForeign(path, stamp)
    return 1
  }

  if (Stamp.isLocked(stamp)) yield* Effect.ignore(disk.setMode(entry, Stamp.unlocked(stamp)))
  const list = Effect.catchIf(
    disk.list(entry),
    ({ code }) => meansAbsent(code),
    () => Effect.succeed(undefined)
  )
  const names = (yield* list) ?? []
  const covered = names.filter((name) => eraser.covers(join(path, name)))
  let count = 0
  for (const name of covered) {
    count += yield* erase(eraser, join(path, name), known?.kind === "folder" ? known.entries.get(name) : undefined)
  }
  if (yield* disk.removeEmptyFolder(entry)) return count
  // What has come into it meanwhile is a running app's, and may stay until the next build.
  if ((yield* list)?.length === 0 && !(yield* disk.removeEmptyFolder(entry)))
    return yield* platform.describe(entry, "remove", "EBUSY")
  // An entry whose name is not UTF-8 cannot be named to the system, so it goes with its folder.
  if (covered.length === names.length && names.some((name) => name.includes("\uFFFD")))
    yield* eraser.onForeign(path, stamp)
  return count
})

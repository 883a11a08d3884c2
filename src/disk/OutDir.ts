/**
 * Who owns an outDir. Its marker is a folder, which also holds the state and the stages. The marker is made before
 * anything else and removed after everything else, so no crash leaves output that looks like the user's.
 */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { type IoFailed, UnsafeOutDir } from "../report/Errors.ts"
import * as Digest from "./Digest.ts"
import { contains, join, overlap } from "./paths.ts"
import type { Platform } from "./Platform.ts"
import { isLocked, unlocked } from "./Stamp.ts"

export const marker: string = ".bxagents"

export const lockFile: string = "lock"

/** Refuses an outDir that is, holds or lies in something that a build reads. All paths are real. */
export const checkPlace = (
  { label, root }: Platform,
  outDir: string,
  sources: ReadonlyArray<string>
): Effect.Effect<void, UnsafeOutDir> => {
  const source = sources.find((folder) => overlap(folder, outDir))
  const reason = contains(outDir, root) ? "holds the project's root" : source && `overlaps the source ${label(source)}`
  return reason === undefined ? Effect.void : Effect.fail(new UnsafeOutDir({ file: label(outDir), reason }))
}

/** Refuses an outDir that holds more than dot names and has no marker. Builds leave such names alone. */
export const checkOwner = Effect.fnUntraced(function* (
  { disk, label, stat }: Platform,
  outDir: string
): Effect.fn.Return<void, UnsafeOutDir | IoFailed> {
  const stamp = yield* stat(outDir)
  if (stamp === undefined) return
  if (stamp.kind !== "folder") return yield* new UnsafeOutDir({ file: label(outDir), reason: "is no folder" })
  const names = yield* disk.list(outDir)
  if (names.includes(marker) || names.every((name) => name.startsWith("."))) return
  return yield* new UnsafeOutDir({ file: label(outDir), reason: "is not empty and was not made by bxagents" })
})

/** Makes a real folder at `path`, in place of anything else, so that nothing is written or removed through a link. */
export const ensureFolder = Effect.fnUntraced(function* (
  { disk, stat }: Platform,
  path: string
): Effect.fn.Return<void, IoFailed> {
  const stamp = yield* stat(path)
  if (stamp?.kind === "folder") return yield* isLocked(stamp) ? disk.setMode(path, unlocked(stamp)) : Effect.void
  if (stamp !== undefined) yield* disk.remove(path)
  yield* disk.makeFolders([path])
}, Effect.uninterruptible)

export interface Waiting {
  /** The locks of the builds that started this one, as `Lock.heldVariable` gives them. */
  readonly held: string
  readonly onWait: () => void
}

/** How an outDir's lock is named in `Lock.heldVariable`. */
export const lockId = (outDir: string): string => Digest.hex(outDir).slice(0, 16)

/** Marks the outDir as ours, and takes its lock. Gives `false` if other processes are not kept out. */
export const acquire = Effect.fnUntraced(function* (
  platform: Platform,
  outDir: string,
  { held, onWait }: Waiting
): Effect.fn.Return<boolean, UnsafeOutDir | IoFailed, Scope.Scope> {
  const home = join(outDir, marker)
  yield* checkOwner(platform, outDir)
  return yield* platform.lock({
    file: join(home, lockFile),
    prepare: Effect.andThen(ensureFolder(platform, outDir), ensureFolder(platform, home)),
    beforeWaiting: Effect.suspend(() =>
      held.includes(lockId(outDir)) ? Effect.fail(platform.describe(outDir, "lock", "NESTED")) : Effect.sync(onWait)
    )
  })
})

/**
 * Who owns an outDir. Its marker is a folder, which also holds the state and the stages. The marker is made before
 * anything else and removed after everything else, so no crash leaves output that looks like the user's.
 */
import * as Effect from "effect/Effect"
import { type IoFailed, UnsafeOutDir } from "../report/Errors.ts"
import { isFailure } from "./Disk.ts"
import { contains, join, overlap } from "./paths.ts"
import type { Platform } from "./Platform.ts"
import { isLocked } from "./Stamp.ts"

export const marker: string = ".bxagents"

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

/** Refuses an outDir that holds anything and has no marker. Gives the names in it. */
export const checkOwner = Effect.fnUntraced(function* (
  { disk, label, stat }: Platform,
  outDir: string
): Effect.fn.Return<ReadonlyArray<string>, UnsafeOutDir | IoFailed> {
  const stamp = yield* stat(outDir)
  if (stamp === undefined) return []
  if (stamp.kind !== "folder") return yield* new UnsafeOutDir({ file: label(outDir), reason: "is no folder" })
  const names = yield* disk.list(outDir)
  if (names.length === 0 || names.includes(marker)) return names
  return yield* new UnsafeOutDir({ file: label(outDir), reason: "is not empty and was not made by bxagents" })
})

/** Makes a real folder at `path`, in place of anything else, so that nothing is written or removed through a link. */
export const ensureFolder = Effect.fnUntraced(function* (
  { disk, stat }: Platform,
  path: string
): Effect.fn.Return<void, IoFailed> {
  const stamp = yield* stat(path)
  if (stamp?.kind === "folder") return yield* isLocked(stamp) ? disk.unlock(path, stamp.mode) : Effect.void
  if (stamp !== undefined) yield* disk.remove(path)
  yield* disk.makeFolders([path])
}, Effect.uninterruptible)

const countFiles = Effect.fnUntraced(function* (
  platform: Platform,
  paths: ReadonlyArray<string>
): Effect.fn.Return<number> {
  let count = 0
  for (const [index, stamp] of (yield* platform.disk.stat(paths)).entries()) {
    const path = paths[index]!
    if (isFailure(stamp) || stamp?.kind !== "folder") count++
    else {
      const names = yield* Effect.orElseSucceed(platform.disk.list(path), () => [])
      count += yield* countFiles(
        platform,
        names.map((name) => join(path, name))
      )
    }
  }
  return count
})

/** Removes all in a marked outDir, and gives the number of output files that it held. */
export const empty = Effect.fnUntraced(function* (
  platform: Platform,
  outDir: string
): Effect.fn.Return<number, UnsafeOutDir | IoFailed> {
  const outputs = (yield* checkOwner(platform, outDir))
    .filter((name) => name !== marker)
    .map((name) => join(outDir, name))
  if (outputs.length > 0) yield* ensureFolder(platform, outDir)
  const count = yield* countFiles(platform, outputs)
  for (const path of [...outputs, join(outDir, marker)]) yield* platform.disk.remove(path)
  return count
})

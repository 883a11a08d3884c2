/** What memfs throws and gives, in the terms of Effect's `FileSystem`. */
import type * as fs from "node:fs"
import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import { type PlatformError, systemError, type SystemErrorTag } from "effect/PlatformError"

/** Those of memfs have no Temporal instants. */
type Stats = Omit<fs.Stats, `${string}Instant`>

const tags: Readonly<Record<string, SystemErrorTag>> = {
  ENOENT: "NotFound",
  EACCES: "PermissionDenied",
  EPERM: "PermissionDenied",
  EEXIST: "AlreadyExists",
  EISDIR: "BadResource",
  ENOTDIR: "BadResource",
  ELOOP: "BadResource",
  ENOTEMPTY: "DirectoryNotEmpty"
}

export const attempt = <A>(
  method: string,
  pathOrDescriptor: string | number,
  call: () => A
): Effect.Effect<A, PlatformError> =>
  Effect.try({
    try: call,
    catch: (cause) => {
      const tag = tags[(cause as NodeJS.ErrnoException).code ?? ""] ?? "Unknown"
      return systemError({ _tag: tag, module: "FileSystem", method, pathOrDescriptor, cause })
    }
  })

export const typeOf = (stats: Stats): FileSystem.File.Type => {
  if (stats.isSymbolicLink()) return "SymbolicLink"
  return stats.isDirectory() ? "Directory" : "File"
}

export const infoOf = (stats: Stats): FileSystem.File.Info => ({
  type: typeOf(stats),
  mtime: Option.some(stats.mtime),
  atime: Option.some(stats.atime),
  birthtime: Option.some(stats.birthtime),
  dev: BigInt(stats.dev),
  ino: Option.some(BigInt(stats.ino)),
  mode: stats.mode,
  nlink: Option.some(BigInt(stats.nlink)),
  uid: Option.some(stats.uid),
  gid: Option.some(stats.gid),
  rdev: Option.none(),
  size: ByteSize.bytes(stats.size),
  blksize: Option.none(),
  blocks: Option.none()
})

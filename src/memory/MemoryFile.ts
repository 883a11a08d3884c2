import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import type { Volume } from "memfs"
import { attempt, infoOf } from "./calls.ts"

/** An open file. It keeps its own position, since memfs cannot seek. */
export const make = (volume: Volume, descriptor: number, appends: boolean): FileSystem.File => {
  let position = 0
  const read = (buffer: Uint8Array, options?: FileSystem.File.ReadOptions) =>
    attempt("read", descriptor, () => {
      const length = volume.readSync(descriptor, buffer, 0, buffer.length, Number(options?.position ?? position))
      if (options?.position === undefined) position += length
      return length
    })
  const write = (buffer: Uint8Array) =>
    attempt("write", descriptor, () => {
      const at = appends ? volume.fstatSync(descriptor).size : position
      const length = volume.writeSync(descriptor, buffer, 0, buffer.length, at)
      if (!appends) position += length
      return length
    })

  return {
    [FileSystem.FileTypeId]: FileSystem.FileTypeId,
    stat: attempt("stat", descriptor, () => infoOf(volume.fstatSync(descriptor))),
    seek: (offset, from) => Effect.sync(() => BigInt((position = Number(offset) + (from === "start" ? 0 : position)))),
    sync: Effect.void,
    read,
    readAlloc: (size, options) =>
      Effect.suspend(() => {
        const buffer = Buffer.alloc(size)
        return Effect.map(read(buffer, options), (length) =>
          length === 0 ? Option.none() : Option.some(buffer.subarray(0, length))
        )
      }),
    truncate: (length = 0) =>
      attempt("truncate", descriptor, () => {
        volume.ftruncateSync(descriptor, length)
        position = Math.min(position, length)
      }),
    write,
    writeAll: (buffer) => Effect.asVoid(write(buffer))
  }
}

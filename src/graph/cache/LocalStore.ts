/** Entries in a folder, bounded in size. An entry's mtime is the time of its last use. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import type { PlatformError } from "effect/PlatformError"
import { codeOf } from "../../disk/Disk.ts"
import { join } from "../../disk/paths.ts"
import { CacheError, Store, tooLarge } from "./Store.ts"

export interface Options {
  readonly dir: string
  readonly maxSize: number
}

/** The folder may be the user's, so only files with names of this form are ever removed. */
const ownName = /^[0-9a-f]{64}\.bxagents(\.[0-9a-f-]{36})?$/

const toCacheError = (error: PlatformError | CacheError): CacheError =>
  error._tag === "CacheError" ? error : new CacheError({ reason: `its folder gave ${codeOf(error)}` })

export const make = Effect.fnUntraced(function* ({
  dir,
  maxSize
}: Options): Effect.fn.Return<Store["Service"], never, FileSystem.FileSystem> {
  const fs = yield* FileSystem.FileSystem
  const pathOf = (key: string) => join(dir, `${key}.bxagents`)
  const touch = (path: string) =>
    Effect.flatMap(Clock.currentTimeMillis, (now) => Effect.ignore(fs.utimes(path, new Date(now), new Date(now))))

  const evict = Effect.gen(function* () {
    const paths = (yield* fs.readDirectory(dir)).filter((name) => ownName.test(name)).map((name) => join(dir, name))
    // Another build may share the folder, and remove an entry at any moment.
    const found = yield* Effect.forEach(paths, (path) => Effect.option(fs.lstat(path)), { concurrency: 16 })
    const newestFirst = found
      .flatMap((info, index) =>
        Option.toArray(info).map(({ mtime, size }) => ({
          path: paths[index]!,
          size: Number(size),
          used: Number(Option.getOrElse(mtime, () => 0))
        }))
      )
      .toSorted((a, b) => b.used - a.used)
    let total = 0
    for (const { path, size } of newestFirst) if ((total += size) > maxSize) yield* fs.remove(path, { force: true })
  })

  return {
    get: Effect.fnUntraced(function* (key, to) {
      const info = Option.getOrUndefined(yield* Effect.option(fs.lstat(pathOf(key))))
      if (info?.type !== "File") return false
      if (info.size > maxSize) return yield* tooLarge(maxSize)
      yield* fs.copyFile(pathOf(key), to)
      yield* touch(pathOf(key))
      return true
    }, Effect.mapError(toCacheError)),
    put: Effect.fnUntraced(function* (key, from) {
      if ((yield* fs.stat(from)).size > maxSize) return yield* tooLarge(maxSize)
      const draft = `${pathOf(key)}.${crypto.randomUUID()}`
      yield* fs.makeDirectory(dir, { recursive: true })
      yield* fs.copyFile(from, draft)
      yield* fs.rename(draft, pathOf(key))
      yield* touch(pathOf(key))
      yield* evict
    }, Effect.mapError(toCacheError))
  }
})

export const layer = (options: Options): Layer.Layer<Store, never, FileSystem.FileSystem> =>
  Layer.effect(Store, make(options))

import * as Context from "effect/Context"
import * as Data from "effect/Data"
import type * as Effect from "effect/Effect"

/** Trouble with a cache. It only ever gives a warning, with `reason` in it. */
export class CacheError extends Data.TaggedError("CacheError")<{
  readonly reason: string
  /** True if the store should be left alone for the rest of the build, so that its timeouts do not add up. */
  readonly isDown?: boolean
}> {}

/**
 * A shared place for cache entries, in the stead of a cache server. Entries are opaque and pass as files, so that none
 * has to fit in memory. Provide it to `build`, or give it as the config's `cache.store`.
 *
 * @example
 * ```ts
 * import { CacheError, CacheStore } from "bxagents"
 * import { Effect, FileSystem, Layer } from "effect"
 *
 * const failed = Effect.mapError(() => new CacheError({ reason: "the share is not mounted" }))
 *
 * export const onShare = Layer.effect(
 *   CacheStore,
 *   FileSystem.FileSystem.useSync((fs) => ({
 *     get: (key: string, to: string) => Effect.isSuccess(fs.copyFile(`/mnt/cache/${key}`, to)),
 *     put: (key: string, from: string) => failed(fs.copyFile(from, `/mnt/cache/${key}`))
 *   }))
 * )
 * ```
 */
export class CacheStore extends Context.Service<
  CacheStore,
  {
    /** Writes the entry to the new file `to`, and gives `false` if there is none. A key is 64 hexadecimal digits. */
    readonly get: (key: string, to: string) => Effect.Effect<boolean, CacheError>
    readonly put: (key: string, from: string) => Effect.Effect<void, CacheError>
  }
>()("bxagents/CacheStore") {}

export const tooLarge = (maxSize: number): CacheError =>
  new CacheError({ reason: `the entry is larger than ${maxSize} bytes` })

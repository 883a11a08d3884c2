import * as Context from "effect/Context"
import * as Data from "effect/Data"
import type * as Effect from "effect/Effect"

export class CacheError extends Data.TaggedError("CacheError")<{ readonly reason: string }> {}

/** Holds opaque entries by key. Entries pass as files, so that none has to fit in memory. */
export class Store extends Context.Service<
  Store,
  {
    /** Writes the entry to the new file `to`, and gives `false` if there is none. */
    readonly get: (key: string, to: string) => Effect.Effect<boolean, CacheError>
    readonly put: (key: string, from: string) => Effect.Effect<void, CacheError>
  }
>()("bxagents/graph/cache/Store") {}

export const tooLarge = (maxSize: number): CacheError =>
  new CacheError({ reason: `the entry is larger than ${maxSize} bytes` })

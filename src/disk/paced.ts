import * as Effect from "effect/Effect"

const sliceMs = 12

/** Maps synchronously, but lets other fibers and signals run between slices, so that a long loop holds nobody up. */
export const paced = <A, B>(items: ReadonlyArray<A>, f: (item: A, index: number) => B): Effect.Effect<Array<B>> =>
  Effect.suspend(() => {
    const results: Array<B> = []
    const slice = (): Effect.Effect<Array<B>> => {
      const deadline = Date.now() + sliceMs
      while (results.length < items.length) {
        results.push(f(items[results.length]!, results.length))
        if (Date.now() > deadline) return Effect.flatMap(Effect.yieldNow, slice)
      }
      return Effect.succeed(results)
    }
    return slice()
  })

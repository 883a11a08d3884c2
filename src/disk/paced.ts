import * as Effect from "effect/Effect"

const sliceMs = 12

/** Shared by all loops, since many short ones in a row hold the thread as a long one does. */
let lastYield = 0

/** Loops synchronously, but lets other fibers and signals run between slices, so that a long loop holds nobody up. */
export const pacedTimes = (count: number, f: (index: number) => void): Effect.Effect<void> =>
  Effect.suspend(() => {
    let index = 0
    const resume = () => {
      lastYield = Date.now()
      return slice()
    }
    const slice = (): Effect.Effect<void> => {
      while (index < count) {
        f(index++)
        if (Math.abs(Date.now() - lastYield) > sliceMs) return Effect.flatMap(Effect.yieldNow, resume)
      }
      return Effect.void
    }
    return slice()
  })

/** `map`, at that pace. */
export const paced = <A, B>(items: ReadonlyArray<A>, f: (item: A, index: number) => B): Effect.Effect<Array<B>> =>
  Effect.suspend(() => {
    const results: Array<B> = []
    return Effect.as(
      pacedTimes(items.length, (index) => results.push(f(items[index]!, index))),
      results
    )
  })

import * as Effect from "effect/Effect"

const sliceMs = 8

/** Shared by all loops, since many short ones in a row hold the thread as a long one does. */
let lastYield = 0

const loop = <A>(from: number, count: number, f: (index: number) => void, result: A): Effect.Effect<A> => {
  for (let index = from; index < count; index++) {
    f(index)
    if (Math.abs(Date.now() - lastYield) > sliceMs) return pause(index + 1, count, f, result)
  }
  return Effect.succeed(result)
}

const pause: typeof loop = (from, count, f, result) =>
  Effect.flatMap(Effect.yieldNow, () => {
    lastYield = Date.now()
    return loop(from, count, f, result)
  })

/** Loops synchronously, but lets other fibers and signals run between slices, so that a long loop holds nobody up. */
export const pacedTimes = (count: number, f: (index: number) => void): Effect.Effect<void> =>
  Effect.suspend(() => loop(0, count, f, undefined))

/** `map`, at that pace. */
export const paced = <A, B>(items: ReadonlyArray<A>, f: (item: A, index: number) => B): Effect.Effect<Array<B>> =>
  Effect.suspend(() => {
    const results = Array<B>(items.length)
    return loop(0, items.length, (index) => void (results[index] = f(items[index]!, index)), results)
  })

/** Lets other fibers run if the slice is used up. */
export const pauseIfDue: Effect.Effect<void> = pacedTimes(1, () => {})

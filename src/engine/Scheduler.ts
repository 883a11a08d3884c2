/** Runs each step once its needs have succeeded. It knows of order alone, and nothing of what is stale. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Queue from "effect/Queue"
import { awaited, type Vertex } from "./Plan.ts"

export type Ending<E> =
  | { readonly _tag: "Succeeded" }
  | { readonly _tag: "Failed"; readonly error: E }
  | { readonly _tag: "Blocked"; readonly by: string }

/**
 * Runs an acyclic graph to its end: a failure blocks what depends on it, and the rest goes on. A fixed number of workers
 * share one queue, so neither a wide graph nor a long chain costs more than its steps. Interruption reaches every step.
 */
export const run = Effect.fnUntraced(function* <V extends Vertex, E, R>(
  steps: ReadonlyArray<V>,
  concurrency: number,
  execute: (step: V) => Effect.Effect<unknown, E, R>
): Effect.fn.Return<ReadonlyMap<string, Ending<E>>, never, R> {
  const endings = new Map<string, Ending<E>>()
  const ready = yield* Queue.unbounded<V, Cause.Done>()
  const waitingFor = new Map<V, number>()
  const dependents = new Map(steps.map(({ name }) => [name, [] as Array<V>]))
  for (const step of steps) {
    const needs = awaited(step)
    waitingFor.set(step, needs.length)
    for (const need of needs) dependents.get(need)!.push(step)
    if (needs.length === 0) Queue.offerUnsafe(ready, step)
  }

  const attempt = (step: V): Effect.Effect<Ending<E>, never, R> => {
    for (const name of awaited(step)) {
      const ending = endings.get(name)!
      if (ending._tag !== "Succeeded")
        return Effect.succeed({ _tag: "Blocked", by: ending._tag === "Blocked" ? ending.by : name })
    }
    return Effect.match(execute(step), {
      onSuccess: () => ({ _tag: "Succeeded" }),
      onFailure: (error) => ({ _tag: "Failed", error })
    })
  }

  const finish = (step: V, ending: Ending<E>) => {
    endings.set(step.name, ending)
    for (const dependent of dependents.get(step.name)!) {
      const left = waitingFor.get(dependent)! - 1
      waitingFor.set(dependent, left)
      if (left === 0) Queue.offerUnsafe(ready, dependent)
    }
    if (endings.size === steps.length) Queue.endUnsafe(ready)
  }

  const worker = Queue.take(ready).pipe(
    Effect.flatMap((step) => Effect.map(attempt(step), (ending) => finish(step, ending))),
    Effect.forever({ disableYield: true }),
    Effect.catchIf(Cause.isDone, () => Effect.void)
  )
  const workers = Array.from({ length: Math.min(concurrency, steps.length) }, () => worker)
  yield* Effect.all(workers, { concurrency: "unbounded", discard: true })
  return endings
})

/** Errors that a step's code throws where nothing can catch them, as in a timer or an event handler. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { BuildEvent } from "../report/BuildEvent.ts"
import { describeCause } from "../report/cause.ts"
import { StepFailed } from "../report/Errors.ts"

/** Gives the next such error. Only the owner of the process may listen for them, so by default there are none. */
export const Uncaught: Context.Reference<Effect.Effect<unknown>> = Context.Reference<Effect.Effect<unknown>>(
  "bxagents/pipeline/Uncaught",
  {
    defaultValue: () => Effect.never
  }
)

/** Ends a run at such an error. It is put down to the last of `suspects` to start, preferring one that still runs. */
export const guard = Effect.fnUntraced(function* <A, R>(
  suspects: ReadonlySet<string>,
  run: (overhear: (event: BuildEvent) => void) => Effect.Effect<A, never, R>
): Effect.fn.Return<A, StepFailed, R> {
  if (suspects.size === 0) return yield* run(() => {})
  const running = new Set<string>()
  let [latest] = suspects
  const overhear = (event: BuildEvent) => {
    if (event._tag === "Started" && suspects.has(event.step)) running.add((latest = event.step))
    if (event._tag === "Ended") running.delete(event.step.name)
  }
  const failure = Effect.flatMap(yield* Uncaught, (thrown) => {
    const cause = new Cause.UnknownError(
      thrown,
      `Nothing caught this error, which came from it or another step: ${describeCause(thrown)}`
    )
    return Effect.fail(new StepFailed({ step: [...running].at(-1) ?? latest!, cause }))
  })
  return yield* Effect.raceFirst(failure, run(overhear))
})

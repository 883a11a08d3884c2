/** Errors that a step's code throws where nothing can catch them, as in a timer or an event handler. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { describeCause } from "../report/cause.ts"
import { StepFailed } from "../report/Errors.ts"
import { type Mask, maskWithin } from "./Secrets.ts"

type Listen = (hear: (thrown: unknown) => void) => Effect.Effect<void, never, Scope.Scope>

/** Passes such errors on while the scope lasts. Only the owner of the process may listen for them, so by default nobody does. */
export const Uncaught: Context.Reference<Listen | undefined> = Context.Reference<Listen | undefined>(
  "bxagents/engine/Uncaught",
  {
    defaultValue: () => undefined
  }
)

export interface Guard {
  /** Fails `running` at such an error. Nobody can tell whose it is, so every step that runs at the time fails. */
  readonly around: <A, E, R>(
    step: string,
    mask: Mask,
    running: Effect.Effect<A, E, R>
  ) => Effect.Effect<A, E | Cause.UnknownError, R>
  /** Gives, once, the errors that came while no step ran. They are put down to the last one that did. */
  readonly takeLate: () => Array<StepFailed>
}

const errorOf = (thrown: unknown) =>
  new Cause.UnknownError(
    thrown,
    `Nothing caught this error, which came from it or another step: ${describeCause(thrown)}`
  )

const unguarded: Guard = { around: (_step, _mask, running) => running, takeLate: () => [] }

/** `suspect` gets the blame until a step has run. It is absent where no step has code. */
export const guard = Effect.fnUntraced(function* (
  suspect: string | undefined
): Effect.fn.Return<Guard, never, Scope.Scope> {
  const listen = yield* Uncaught
  if (listen === undefined || suspect === undefined) return unguarded
  const running = new Set<(thrown: unknown) => void>()
  const late: Array<StepFailed> = []
  let last = { step: suspect, mask: (text: string) => text }
  yield* listen((thrown) => {
    if (running.size === 0)
      late.push(new StepFailed({ step: last.step, cause: maskWithin(last.mask, errorOf(thrown)) }))
    for (const fail of running) fail(thrown)
  })
  const next = Effect.callback<never, Cause.UnknownError>((resume) => {
    const fail = (thrown: unknown) => {
      running.delete(fail)
      resume(Effect.fail(errorOf(thrown)))
    }
    running.add(fail)
    return Effect.sync(() => running.delete(fail))
  })
  return {
    around: (step, mask, effect) =>
      Effect.suspend(() => {
        last = { step, mask }
        return Effect.raceFirst(next, effect)
      }),
    takeLate: () => late.splice(0)
  }
})

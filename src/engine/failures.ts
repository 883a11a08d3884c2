/** Awaits what users' code returns, and turns whatever goes wrong in it into build errors. */
import { isGeneratorObject } from "node:util/types"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { describeCause } from "../report/cause.ts"
import { BuildError, StepFailed } from "../report/Errors.ts"

const otherMajorVersion = Symbol.for("effect/Effect")

/** Takes an Effect, a promise or a value. */
export const awaitReturned = (returned: unknown): Effect.Effect<unknown, unknown> => {
  // The types of `build` have made sure that the services which this Effect needs are provided.
  if (Effect.isEffect(returned)) return Effect.scoped(returned as Effect.Effect<unknown, unknown>)
  if (Predicate.isPromiseLike(returned))
    return Effect.flatMap(
      Effect.promise(() => returned),
      awaitReturned
    )
  // Each of these would pass for a result, and a gate would then let everything through.
  if (Predicate.hasProperty(returned, otherMajorVersion)) {
    return Effect.die(
      new Error("It returned an Effect of another major version, which bxagents cannot run. Use effect 4.")
    )
  }
  if (returned instanceof Error) return Effect.die(returned)
  if (isGeneratorObject(returned))
    return Effect.die(new Error("Its `run` is a generator, which nothing runs. Wrap it in `Effect.fn`."))
  return Effect.succeed(returned)
}

const isOwn = (error: unknown): error is BuildError => error instanceof Error && Schema.is(BuildError)(error)

/** Only a typed failure is a cause as it is. All else is wrapped, since no type tells of it. */
export const errorsIn = (step: string, item: string | undefined, cause: Cause.Cause<unknown>): Array<BuildError> => {
  const errorsOf = (error: unknown, isTyped: boolean): Array<BuildError> => {
    if (isOwn(error)) return [error]
    if (error instanceof AggregateError && error.errors.length > 0)
      return error.errors.flatMap((inner) => errorsOf(inner, false))
    const typed = isTyped ? error : new Cause.UnknownError(error, describeCause(error))
    return [new StepFailed({ step, ...(item !== undefined && { item }), cause: typed })]
  }
  return errorsOf(Cause.squash(cause), Cause.hasFails(cause))
}

/** Runs a user's step once: gives it its context, and turns whatever goes wrong in it into a `StepFailed`. */
import { isGeneratorObject } from "node:util/types"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { Workspace } from "../disk/Workspace.ts"
import type { Failure } from "../report/Failure.ts"
import { describeCause } from "../report/cause.ts"
import { StepFailed } from "../report/Errors.ts"
import type { Location } from "../report/Location.ts"
import { type Warning, warning } from "../report/Warning.ts"
import * as Outputs from "./Outputs.ts"
import { Session } from "./Session.ts"
import type { Definition, StepContext } from "./Step.ts"
import type { TaskContext } from "./Task.ts"

export interface Product {
  readonly value: unknown
  readonly outputs: Outputs.Outputs | undefined
}

const causeOf = (cause: Cause.Cause<unknown>): unknown => {
  const found = Cause.squash(cause)
  const isTyped = Cause.hasFails(cause) || Predicate.hasProperty(found, "_tag")
  return isTyped ? found : new Cause.UnknownError(found, describeCause(found))
}

/** Awaits whichever of the three a step returns: an Effect, a promise or a value. */
const resolve = (returned: unknown): Effect.Effect<unknown, unknown> => {
  // The types of `build` have made sure that the services which this Effect needs are provided.
  if (Effect.isEffect(returned)) return Effect.scoped(returned as Effect.Effect<unknown, unknown>)
  if (Predicate.isPromiseLike(returned))
    return Effect.flatMap(
      Effect.promise(() => returned),
      resolve
    )
  // Either would pass for a result, and a gate would then let everything through.
  if (returned instanceof Error) return Effect.die(returned)
  if (isGeneratorObject(returned))
    return Effect.die(new Error("Its `run` is a generator, which nothing runs. Wrap it in `Effect.fn`."))
  return Effect.succeed(returned)
}

export const perform = Effect.fnUntraced(function* (
  step: Definition,
  { needs: outcomes }: TaskContext,
  given: Pick<StepContext, "inputs" | "changes" | "env">,
  warn: (warning: Warning) => void
): Effect.fn.Return<Product, Failure, Workspace | Session> {
  const { platform } = yield* Workspace
  const { outFolders, services } = yield* Session
  const { command, name, outputs: declared = [], run } = step

  const needs: Record<string, unknown> = {}
  const dirs: Record<string, string> = {}
  for (const [key, outcome] of Object.entries(outcomes)) {
    if (command === undefined) needs[key] = yield* outcome.value
    dirs[key] = platform.native(outcome.outputs?.folder ?? (yield* outFolders.none))
  }

  const out = yield* outFolders.borrow(declared)
  let outIsUsed = declared.length > 0
  let aborter: AbortController | undefined
  const locate = ({ column, file, line }: Location): Location => ({
    ...(Predicate.isString(file) && { file: platform.label(platform.resolve(file)) }),
    ...(Number.isSafeInteger(line) && { line }),
    ...(Number.isSafeInteger(column) && { column })
  })
  const context: StepContext = {
    ...given,
    needs,
    dirs,
    root: platform.native(platform.root),
    get out() {
      outIsUsed = true
      return platform.native(out)
    },
    get signal() {
      return (aborter ??= new AbortController()).signal
    },
    warn: (message, location = {}) => warn(warning("StepWarning", String(message), { ...locate(location), step: name }))
  }

  const running =
    command === undefined
      ? Effect.flatMap(services, (provided) =>
          Effect.provideContext(
            Effect.suspend(() => resolve(run?.(context))),
            provided
          )
        )
      : Effect.flatMap(
          Effect.promise(() => import("./Command.ts")),
          (Command) => Command.run(name, command, context)
        )
  const value = yield* running.pipe(
    Effect.onInterrupt(() => Effect.sync(() => aborter?.abort())),
    Effect.catchCause((cause) => Effect.fail(new StepFailed({ step: name, cause: causeOf(cause) })))
  )

  if (!outIsUsed) outFolders.returnUntouched(out)
  const outputs = outIsUsed ? yield* Outputs.collect(name, declared, out, warn) : undefined
  return { value, outputs: declared.length > 0 ? outputs : undefined }
})

/** A step's result as text, so that it can be digested, remembered and cached. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { StepFailed } from "../report/Errors.ts"
import type { Made } from "./Items.ts"
import type { Options } from "./Options.ts"

/** The text of "nothing", which JSON lacks. */
const nothing = ""

const isJson = Schema.is(Schema.Json)

/** `undefined` for a value that would not come back the same. */
export const plainText = (value: unknown): string | undefined => {
  if (value === undefined) return nothing
  return Result.getOrUndefined(Result.try(() => (isJson(value) ? JSON.stringify(value) : undefined)))
}

/** A failure of a step that bxagents itself has found. */
export const refusal = (step: string, item: string | undefined, message: string, cause?: unknown): StepFailed =>
  new StepFailed({ step, ...(item !== undefined && { item }), cause: new Cause.UnknownError(cause, message) })

export const encode = (
  { name, result }: Pick<Options, "name" | "result">,
  item: string | undefined,
  value: unknown,
  isSkippable: boolean
): Effect.Effect<Made["result"], StepFailed> => {
  if (result !== undefined) {
    return Effect.mapBoth(Schema.encodeUnknownEffect(Schema.toCodecJson(result))(value), {
      onSuccess: (json) => JSON.stringify(json),
      onFailure: (cause) =>
        refusal(name, item, `Its result does not fit its \`result\` Schema: ${cause.message}`, cause)
    })
  }
  const text = plainText(value)
  return text === undefined && isSkippable
    ? Effect.fail(
        refusal(name, item, "A step that can be skipped must give JSON data or nothing. Give it a `result` Schema.")
      )
    : Effect.succeed(text ?? { value })
}

export const decode = (
  { name, result }: Pick<Options, "name" | "result">,
  made: Made["result"]
): Effect.Effect<unknown, StepFailed> =>
  Effect.suspend(() => {
    if (!Predicate.isString(made)) return Effect.succeed(made.value)
    if (made === nothing) return Effect.undefined
    if (result === undefined) return Effect.succeed(JSON.parse(made))
    return Effect.mapError(Schema.decodeUnknownEffect(Schema.toCodecJson(result))(JSON.parse(made)), (cause) =>
      refusal(name, undefined, `Its \`result\` Schema cannot decode its result: ${cause.message}`, cause)
    )
  })

/** Copies plain arrays and objects at any depth, so that no step can alter what another one gets. All else is shared. */
export const ownCopy = (value: unknown, copies: Map<unknown, unknown> = new Map()): unknown => {
  if (!Predicate.isObjectOrArray(value)) return value
  const prototype: unknown = Object.getPrototypeOf(value)
  if (prototype !== Object.prototype && prototype !== Array.prototype && prototype !== null) return value
  if (copies.has(value)) return copies.get(value)
  const copy: Record<string, unknown> = Object.setPrototypeOf(
    Array.isArray(value) ? [...value] : { ...value },
    prototype as object | null
  )
  copies.set(value, copy)
  for (const key of Object.keys(copy)) copy[key] = ownCopy(copy[key], copies)
  return copy
}

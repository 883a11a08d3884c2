/** A step's result as text, so that it can be digested, remembered and cached. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { StepFailed } from "../report/Errors.ts"
import type { Definition } from "./Step.ts"

/** Not built ahead, since that would load Schema into every run of the command line. */
const isJson = (value: unknown) => Schema.is(Schema.Json)(value)

/** The text of "nothing", which JSON lacks. */
const nothing = ""

/** `undefined` for a value that would not come back the same. */
export const plainText = (value: unknown): string | undefined => {
  if (value === undefined) return nothing
  return Result.getOrUndefined(Result.try(() => (isJson(value) ? JSON.stringify(value) : undefined)))
}

export const encode = ({ name: step, result }: Definition, value: unknown): Effect.Effect<string, StepFailed> => {
  if (result !== undefined) {
    return Schema.encodeUnknownEffect(Schema.toCodecJson(result))(value).pipe(
      Effect.mapBoth({
        onSuccess: (json) => JSON.stringify(json),
        onFailure: (cause) => refusal(step, cause, `Its result does not fit its \`result\` Schema: ${cause.message}`)
      })
    )
  }
  const text = plainText(value)
  return text === undefined
    ? Effect.fail(
        refusal(step, undefined, "A step with `inputs` must give JSON data or nothing. Give it a `result` Schema.")
      )
    : Effect.succeed(text)
}

/** Gives a new copy each time, so that no step can alter what another one gets. */
export const decode = ({ name: step, result }: Definition, text: () => string): Effect.Effect<unknown, StepFailed> =>
  Effect.suspend(() => {
    const json = text()
    if (result === undefined) return Effect.succeed(json === nothing ? undefined : JSON.parse(json))
    return Schema.decodeUnknownEffect(Schema.toCodecJson(result))(JSON.parse(json)).pipe(
      Effect.mapError((cause) =>
        refusal(step, cause, `Its \`result\` Schema cannot decode its result: ${cause.message}`)
      )
    )
  })

const refusal = (step: string, cause: unknown, message: string) =>
  new StepFailed({ step, cause: new Cause.UnknownError(cause, message) })

/** The flags and arguments that the commands are made of. */
import * as Argument from "effect/cli/Argument"
import * as CliError from "effect/cli/CliError"
import * as Flag from "effect/cli/Flag"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"

export const toggle = (name: string, description: string): Flag.Flag<boolean> =>
  Flag.Boolean(name).pipe(Flag.withoutNegation, Flag.withDescription(description), Flag.withDefault(false))

export const optionalText = (name: string, metavar: string, description: string): Flag.Flag<string | undefined> =>
  Flag.String(name).pipe(
    Flag.withMetavar(metavar),
    Flag.withDescription(description),
    Flag.optional,
    Flag.map(Option.getOrUndefined)
  )

export const format = <const Other extends string>(...others: ReadonlyArray<Other>): Flag.Flag<"text" | Other> =>
  Flag.Literals("format", ["text", ...others]).pipe(
    Flag.withMetavar("<name>"),
    Flag.withDescription("Output"),
    Flag.withDefault("text" as const)
  )

export const targets: Argument.Argument<ReadonlyArray<string>> = Argument.String("step").pipe(
  Argument.withDescription("Only these steps and what they need"),
  Argument.variadic()
)

export const skillName: Argument.Argument<string> = Argument.String("name").pipe(
  Argument.withDescription("Lower-case letters, digits and hyphens"),
  Argument.mapEffect(
    Effect.fnUntraced(function* (name) {
      const { isValidName, nameRule } = yield* Effect.promise(() => import("../skills/rules.ts"))
      if (isValidName(name)) return name
      return yield* new CliError.InvalidValue({
        option: "name",
        kind: "argument",
        value: name,
        expected: `a skill name. ${nameRule}`
      })
    })
  )
)

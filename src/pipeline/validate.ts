/** Checks a config, which the type checker may never have seen, without looking at the disk. */
import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { settingsIssues } from "../coldbox/settings.ts"
import { gather, type Gathered } from "../graph/validate.ts"
import { type BuildFailed, refuse } from "../report/BuildReport.ts"
import { InvalidConfig } from "../report/Errors.ts"
import { decodeSettings, type Issue } from "../report/issues.ts"
import { WarningTag } from "../report/Warning.ts"
import { type AnyConfig, origin } from "./Config.ts"

const { optional } = Schema
const Text = Schema.NonEmptyString
const Texts = Schema.Array(Text)

const isSize = (value: unknown): value is ByteSize.Input => Option.isSome(ByteSize.fromInput(value as ByteSize.Input))

const ConfigSchema = Schema.Struct({
  root: optional(Text),
  outDir: optional(Text),
  concurrency: optional(Schema.Int.check(Schema.isGreaterThan(0))),
  name: optional(Text),
  moduleSettings: optional(Schema.declare(Predicate.isObject, { expected: "an object" })),
  mappings: optional(Schema.Record(Schema.String, Text)),
  steps: optional(Schema.Array(Schema.Unknown)),
  layer: optional(Schema.declare(Layer.isLayer, { expected: "a Layer" })),
  allowLinksTo: optional(Texts),
  ignoreWarnings: optional(Schema.Array(WarningTag)),
  skills: optional(
    Schema.Struct({
      nested: optional(Schema.Boolean),
      exclude: optional(Texts),
      keepDotfiles: optional(Texts),
      dirs: optional(Schema.NonEmptyArray(Text))
    })
  ),
  cache: optional(
    Schema.Struct({
      dir: optional(Text),
      maxSize: optional(Schema.declare(isSize, { expected: 'a number of bytes, or a size such as "500 MB"' })),
      remote: optional(
        Schema.Struct({
          url: optional(Schema.String),
          token: optional(Schema.Union([Schema.String, Schema.declare(Redacted.isRedacted, { expected: "Redacted" })])),
          team: optional(Schema.String),
          readOnly: optional(Schema.Boolean)
        })
      )
    })
  )
})

const decode = decodeSettings(ConfigSchema)

/** `file` is the config file's name in reports. */
export const refuseIssues = (
  file: string | undefined,
  issues: ReadonlyArray<Issue>
): Effect.Effect<void, BuildFailed> =>
  refuse(issues.map(({ key, reason }) => new InvalidConfig({ file, key: key || undefined, reason })))

export const validate = (
  config: AnyConfig,
  file: string | undefined
): Effect.Effect<Gathered["definitions"], BuildFailed> => {
  const { [origin]: _, ...settings } = config
  const decoded = decode(settings)
  const { definitions, issues } = gather(Array.isArray(config.steps) ? config.steps : [])
  const own = Result.match(decoded, { onFailure: (found) => found, onSuccess: settingsIssues })
  return Effect.as(refuseIssues(file, [...own, ...issues]), definitions)
}

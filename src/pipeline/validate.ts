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
import { type BuildFailed, refuse } from "../report/Failure.ts"
import { InvalidConfig } from "../report/Errors.ts"
import { decodeSettings } from "../report/issues.ts"
import { WarningTag } from "../report/Warning.ts"
import { type AnyConfig, origin } from "./Config.ts"

const Text = Schema.NonEmptyString
const Texts = Schema.Array(Text)

const isSize = (value: unknown): value is ByteSize.Input => Option.isSome(ByteSize.fromInput(value as ByteSize.Input))

const ConfigSchema = Schema.Struct({
  root: Schema.optional(Text),
  outDir: Schema.optional(Text),
  concurrency: Schema.optional(Schema.Int.check(Schema.isGreaterThan(0))),
  name: Schema.optional(Text),
  moduleSettings: Schema.optional(Schema.declare(Predicate.isObject, { expected: "an object" })),
  mappings: Schema.optional(Schema.Record(Schema.String, Text)),
  steps: Schema.optional(Schema.Array(Schema.Unknown)),
  layer: Schema.optional(Schema.declare(Layer.isLayer, { expected: "a Layer" })),
  allowLinksTo: Schema.optional(Texts),
  ignoreWarnings: Schema.optional(Schema.Array(WarningTag)),
  skills: Schema.optional(
    Schema.Struct({
      nested: Schema.optional(Schema.Boolean),
      exclude: Schema.optional(Texts),
      keepDotfiles: Schema.optional(Texts),
      dirs: Schema.optional(Schema.NonEmptyArray(Text))
    })
  ),
  cache: Schema.optional(
    Schema.Struct({
      dir: Schema.optional(Text),
      maxSize: Schema.optional(Schema.declare(isSize, { expected: 'a number of bytes, or a size such as "500 MB"' })),
      remote: Schema.optional(
        Schema.Struct({
          url: Schema.optional(Schema.String),
          token: Schema.optional(
            Schema.Union([Schema.String, Schema.declare(Redacted.isRedacted, { expected: "Redacted" })])
          ),
          team: Schema.optional(Schema.String),
          readOnly: Schema.optional(Schema.Boolean)
        })
      )
    })
  )
})

const decode = decodeSettings(ConfigSchema)

/** `file` is the config file's name in reports. */
export const validate = (
  config: AnyConfig,
  file: string | undefined
): Effect.Effect<Gathered["definitions"], BuildFailed> => {
  const { [origin]: _, ...settings } = config
  const decoded = decode(settings)
  const { definitions, issues } = gather(Array.isArray(config.steps) ? config.steps : [])
  const own = Result.match(decoded, { onFailure: (found) => found, onSuccess: settingsIssues })
  const errors = [...own, ...issues].map(
    ({ key, reason }) => new InvalidConfig({ file, key: key || undefined, reason })
  )
  return Effect.as(refuse(errors), definitions)
}

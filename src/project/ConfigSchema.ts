/** The config's one Schema. Its types are derived from this, and a config is checked against it without looking at the disk. */
import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { settingsIssues, type Struct } from "../coldbox/settings.ts"
import { bare } from "../disk/paths.ts"
import type { CacheStore } from "../engine/cache/CacheStore.ts"
import * as Options from "../engine/Options.ts"
import { kindOf } from "../engine/Step.ts"
import { InvalidConfig } from "../report/Errors.ts"
import { type BuildFailed, refuse } from "../report/Failure.ts"
import { decodeSettings, type Issue } from "../report/issues.ts"
import { WarningTag } from "../report/Warning.ts"

const Text = Schema.NonEmptyString
const Texts = Schema.optional(Schema.Array(Text))
const Flag = Schema.optional(Schema.Boolean)
const Settings = Schema.optional(
  Schema.declare((value): value is Struct => Predicate.isObject(value), { expected: "an object" })
)
const Secret = Schema.optional(
  Schema.Union([
    Schema.String,
    Schema.declare((value): value is Redacted.Redacted => Redacted.isRedacted(value), { expected: "Redacted" })
  ])
)
const FolderPath = Text.check(
  Schema.makeFilter((path) => Options.staysWithin(path) || "Expected a folder's path from the skills folder")
)
const FolderName = Text.check(
  Schema.makeFilter(
    (name) => /^[^./\\\p{Cc}][^/\\\p{Cc}]*$/u.test(name) || "Expected a skill's name, without a slash or a leading dot"
  )
)

const isSize = (value: unknown): value is ByteSize.Input => Option.isSome(ByteSize.fromInput(value as ByteSize.Input))

const isStore = (value: unknown): value is CacheStore["Service"] =>
  Predicate.isObject(value) && Predicate.isFunction(value["get"]) && Predicate.isFunction(value["put"])

export const SkillsSource = Schema.Struct({
  /** A folder of skills, from the root. */
  dir: Schema.optional(Text),
  /** Or an installed package, whose `skills/` is taken. */
  package: Schema.optional(Text),
  nested: Flag,
  /** The folders to take. The rest is not even read. */
  pick: Schema.optional(Schema.NonEmptyArray(FolderPath)),
  /** From a skill's folder to its new folder and name. */
  rename: Schema.optional(Schema.Record(Schema.String, FolderName))
}).check(
  Schema.makeFilter(
    (source) =>
      (source.dir === undefined) !== (source.package === undefined) || "Give a step, `{ dir }` or `{ package }`"
  )
)

export const SkillsConfig = Schema.Struct({
  /** Folders to merge, from the root; the earlier wins. Default: `["skills"]`. */
  dirs: Texts,
  /** Finds skills under category folders too. */
  nested: Flag,
  /** Globs from each skills folder. */
  exclude: Texts,
  /** Globs from each skills folder. Wildcards match no dot name here, so each one has to be spelt out. */
  keepDotfiles: Texts,
  from: Schema.optional(Schema.Array(Schema.Unknown)),
  transform: Schema.optional(Schema.Array(Schema.Unknown))
})

export const CacheConfig = Schema.Struct({
  /** From the root. Default: within the outDir. */
  dir: Schema.optional(Text),
  /** Bytes, or a size such as `"500 MB"`. Default: 1 GB. `0` turns the local cache off. */
  maxSize: Schema.optional(Schema.declare(isSize, { expected: 'a number of bytes, or a size such as "500 MB"' })),
  remote: Schema.optional(
    Schema.Struct({
      url: Schema.optional(Schema.String),
      token: Secret,
      team: Schema.optional(Schema.String),
      signatureKey: Secret,
      readOnly: Flag
    })
  ),
  /** Your own store, in the stead of a server. */
  store: Schema.optional(Schema.declare(isStore, { expected: "an object with `get` and `put`" }))
})

export const ConfigSchema = Schema.Struct({
  /** Default: the config file's folder; without a file, the current one. */
  root: Schema.optional(Text),
  /** From the root. Default: `.build`. */
  outDir: Schema.optional(Text),
  /** Paths in the outDir that belong to the running app, and are never looked at. */
  preserve: Schema.optional(Schema.Array(Options.OutputPath)),
  /** How many steps run at once. Default: the core count. */
  concurrency: Schema.optional(Schema.Int.check(Schema.isGreaterThan(0))),
  /** `false` makes no ColdBox app. */
  app: Flag,
  /** The app's. Default: package.json's, else `app`. */
  name: Schema.optional(Text),
  /** ColdBox's own settings. */
  coldbox: Settings,
  moduleSettings: Settings,
  /** Paths are relative to the generated app. */
  mappings: Schema.optional(Schema.Record(Schema.String, Text)),
  steps: Schema.optional(Schema.Array(Schema.Unknown)),
  layer: Schema.optional(Schema.declare(Layer.isLayer, { expected: "a Layer" })),
  /** Globs from the root, for sources' files that git ignores or that have dot names. */
  alsoCopy: Texts,
  /** More folders that links may reach, from the root. */
  allowLinksTo: Texts,
  ignoreWarnings: Schema.optional(Schema.Array(WarningTag)),
  skills: Schema.optional(SkillsConfig),
  cache: Schema.optional(CacheConfig)
})

/** Each with the object that the user wrote. */
export type Checked = ReadonlyArray<{ readonly given: unknown; readonly options: Options.Options }>

export interface Validated {
  readonly steps: Checked
  readonly transforms: Checked
  /** The names of the built-in steps that `steps` lists. */
  readonly builtins: ReadonlyArray<string>
  readonly preserve: ReadonlyArray<string>
  readonly from: ReadonlyArray<{ readonly key: string; readonly source: typeof SkillsSource.Type | Options.Options }>
}

const listIn = (holder: unknown, key: string): Array<unknown> =>
  Predicate.hasProperty(holder, key) && Array.isArray(holder[key]) ? holder[key].flat(Infinity) : []

const isStep = (value: unknown) => Predicate.hasProperty(value, "name")

/** Every step and transform that a config brings along. */
export const stepsIn = (config: object): Array<unknown> => {
  const skills = Reflect.get(config, "skills")
  return Options.reachable([
    ...listIn(config, "steps"),
    ...listIn(skills, "from").filter(isStep),
    ...listIn(skills, "transform")
  ])
}

/** `file` is the config file's name in reports. */
export const validate = (config: object, file: string | undefined): Effect.Effect<Validated, BuildFailed> => {
  const decoded = decodeSettings(ConfigSchema)(Object.fromEntries(Object.entries(config)))
  const issues: Array<Issue> = [...Result.match(decoded, { onFailure: (found) => found, onSuccess: settingsIssues })]
  const [listed, skills] = [listIn(config, "steps"), Reflect.get(config, "skills")]
  const passing = <A>(result: Result.Result<A, ReadonlyArray<Issue>>): Array<A> =>
    Result.isSuccess(result) ? [result.success] : (issues.push(...result.failure), [])
  const check = (
    kind: "step" | "transform",
    all: ReadonlyArray<unknown>,
    placeOf: (given: unknown) => string
  ): Checked =>
    all.flatMap((given) =>
      passing(Options.decode(given, kind, () => placeOf(given))).map((options) => ({ given, options }))
    )

  const givenTransforms = listIn(skills, "transform")
  const transforms = check(
    "transform",
    givenTransforms,
    (given) => `skills.transform[${givenTransforms.indexOf(given)}]`
  )
  const givenSteps = stepsIn(config).filter((given) => !givenTransforms.includes(given) || listed.includes(given))
  const steps = check("step", givenSteps, (given) => `steps[${listed.indexOf(given)}]`)
  const from = listIn(skills, "from").flatMap((given, index): Validated["from"] => {
    const key = `skills.from[${index}]`
    if (!isStep(given)) {
      const prefixed = (found: ReadonlyArray<Issue>) =>
        found.map((issue) => ({ ...issue, key: [key, issue.key].filter(Boolean).join(".") }))
      return passing(Result.mapError(decodeSettings(SkillsSource)(given), prefixed)).map((source) => ({ key, source }))
    }
    const source = steps.find((step) => step.given === given)?.options
    if (
      kindOf(given) === "builtin" ||
      (source !== undefined && source.outputs?.some((output) => output.endsWith("/")) !== true)
    ) {
      issues.push({
        key,
        reason:
          'This step has no folder among its outputs. Give it one, such as "skills/", with a folder for each skill.'
      })
    }
    return source === undefined ? [] : [{ key, source }]
  })

  return Effect.map(
    refuse(issues.map(({ key, reason }) => new InvalidConfig({ file, key: key || undefined, reason }))),
    () => ({
      steps,
      transforms,
      from,
      preserve: listIn(config, "preserve").map((path) => bare(Options.normalOutput(path as string))),
      builtins: listed.filter((step) => kindOf(step) === "builtin").map((step) => (step as Options.Options).name)
    })
  )
}

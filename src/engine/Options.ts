/** Checks a step as its author wrote it, which the type checker may never have seen. */
import * as Duration from "effect/Duration"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { marker } from "../disk/OutDir.ts"
import { fold, isAbsolute, partsOf } from "../disk/paths.ts"
import { tidy } from "../files/Globs.ts"
import { decodeSettings, type Issue } from "../report/issues.ts"
import { kindOf, TypeId } from "./Step.ts"

/** The variable in which a command finds a need's folder. */
export const variableOf = (key: string): string => `BXAGENTS_IN_${key.toUpperCase().replace(/[^A-Z0-9]/g, "_")}`

const satisfying = (expected: string, holds: (text: string) => boolean) =>
  Schema.String.check(Schema.makeFilter((text) => holds(text) || `Expected ${expected}, got ${JSON.stringify(text)}`))

/** With `/` only at the end of a folder. */
export const normalOutput = (output: string): string =>
  partsOf(output)
    .filter((part) => part !== ".")
    .join("/") + (output.endsWith("/") ? "/" : "")

/** Whether `path` names something within the folder that it starts from, on any system. */
export const staysWithin = (path: string): boolean =>
  partsOf(normalOutput(path)).length > 0 &&
  !isAbsolute(path) &&
  !path.includes("\0") &&
  !path.split(/[/\\]/).includes("..")

export const OutputPath: Schema.String = satisfying(
  'a path inside the outDir (with `inProject`, the root), such as "app/index.md" or "dist/", without wildcards',
  (output) => staysWithin(output) && !/[\\*]/.test(output) && fold(partsOf(normalOutput(output))[0]!) !== marker
)

const Input = satisfying('a glob or folder relative to the root, with any ".." at its start', (input) => {
  const path = tidy(input).replace(/^!/, "")
  return (
    input !== "" &&
    input !== "!" &&
    !isAbsolute(input.replace(/^!/, "")) &&
    !partsOf(path.replace(/^(\.\.(\/|$))+/, "")).includes("..")
  )
})

type Reference = string | { readonly name: string }

const isNamed = (value: unknown): value is { readonly name: string } =>
  Predicate.hasProperty(value, "name") && Predicate.isString(value.name)

const isReference = (value: unknown): value is Reference => Predicate.isString(value) || isNamed(value)

const isNeeds = (value: unknown): value is Readonly<Record<string, Reference>> =>
  Predicate.isObject(value) && !Array.isArray(value) && Object.values(value).every(isReference)

const isDuration = (value: unknown): value is Duration.Input =>
  Option.exists(Duration.fromInput(value as Duration.Input), (duration) => Duration.toMillis(duration) > 0)

const Reference = Schema.declare(isReference, { expected: "a step or its name" })
const Code = Schema.declare((value): value is (argument: unknown) => unknown => Predicate.isFunction(value), {
  expected: "a function"
})
const Flag = Schema.optional(Schema.Boolean)
const Variables = Schema.optional(
  Schema.Array(satisfying("a variable's name, or a prefix that ends in *", (name) => /^[^=*\0]+\*?$/.test(name)))
)

const shared = {
  [TypeId]: Schema.optional(Schema.Unknown),
  name: satisfying("a name without control characters", (name) => /^\P{Cc}+$/u.test(name)),
  needs: Schema.optional(Schema.declare(isNeeds, { expected: "{ key: a step or its name }" })),
  after: Schema.optional(Schema.Array(Reference)),
  inputs: Schema.optional(Schema.Array(Input)),
  env: Variables,
  passEnv: Variables,
  version: Schema.optional(Schema.Union([Schema.String, Schema.Finite])),
  exact: Flag,
  cache: Flag,
  timeout: Schema.optional(Schema.declare(isDuration, { expected: 'a time above zero, such as "30 seconds"' })),
  retry: Schema.optional(Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))),
  concurrency: Schema.optional(Schema.Int.check(Schema.isGreaterThan(0)))
}

const StepFields = Schema.Struct({
  ...shared,
  outputs: Schema.optional(Schema.Array(OutputPath)),
  inProject: Flag,
  gate: Flag,
  manual: Flag,
  check: Flag,
  command: Schema.optional(Schema.NonEmptyString),
  run: Schema.optional(Code),
  result: Schema.optional(
    Schema.declare((value): value is Schema.Codec<unknown, unknown> => Schema.isSchema(value), { expected: "a Schema" })
  ),
  each: Schema.optional(Reference),
  key: Schema.optional(Code),
  finish: Schema.optional(Code)
})

const TransformFields = Schema.Struct({
  ...shared,
  files: Schema.optional(Schema.NonEmptyArray(Schema.NonEmptyString)),
  run: Code
})

/** A step's or a transform's options, once they are checked. */
export type Options = typeof StepFields.Type & Pick<typeof TransformFields.Type, "files">

const misfit = ({ command, each, finish, inputs, key, needs = {}, result, run }: Options): string | true => {
  if ((command === undefined) === (run === undefined)) return "Give either `run` or `command`"
  if (command !== undefined && result !== undefined) return "A command has no `result`"
  if (each === undefined && (key ?? finish) !== undefined) return "`key` and `finish` go with `each`"
  if (each === "inputs" && inputs === undefined) return 'Give the `inputs` that `each: "inputs"` goes through'
  if (each !== undefined && "item" in needs)
    return "With `each`, the key `item` is the item's. Rename that key of `needs`"
  if (command === undefined) return true
  const variables = [...Object.keys(needs), ...(each === undefined ? [] : ["item"])].map(variableOf)
  return (
    new Set(variables).size === variables.length || "Two keys of `needs` give one BXAGENTS_IN_ variable. Rename one"
  )
}

const decoders = {
  step: decodeSettings<Options>(StepFields.check(Schema.makeFilter(misfit))),
  transform: decodeSettings<Options>(TransformFields)
}

/** The given steps, and those that they refer to as values. Built-in ones are left out. */
export const reachable = (steps: ReadonlyArray<unknown>): Array<unknown> => {
  const found = new Set(steps)
  for (const step of found) {
    if (!Predicate.isObject(step)) continue
    const { after, each, needs } = step
    for (const other of [...Object.values(needs ?? {}), ...(Array.isArray(after) ? after : []), each])
      if (isNamed(other)) found.add(other)
  }
  return [...found].filter((step) => kindOf(step) !== "builtin")
}

/** `place` gives the key in the config, for a step that has no name. */
export const decode = (
  given: unknown,
  kind: keyof typeof decoders,
  place: () => string
): Result.Result<Options, ReadonlyArray<Issue>> => {
  const step = isNamed(given)
    ? `${kind === "step" ? "steps" : "skills.transform"}[${JSON.stringify(given.name)}]`
    : place()
  if ((kindOf(given) ?? kind) !== kind) {
    const reason =
      kind === "step"
        ? "This is a transform. List it in `skills.transform`."
        : "This is a step. Make it with `defineTransform`."
    return Result.fail([{ key: step, reason }])
  }
  return Result.mapBoth(decoders[kind](given), {
    onSuccess: (options) => (options.outputs ? { ...options, outputs: options.outputs.map(normalOutput) } : options),
    onFailure: (issues) => issues.map(({ key, reason }) => ({ key: key === "" ? step : `${step}.${key}`, reason }))
  })
}

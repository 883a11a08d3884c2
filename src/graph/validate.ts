/** Checks steps as users wrote them, which the type checker may never have seen. */
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { tidy } from "../disk/Globs.ts"
import { marker } from "../disk/OutDir.ts"
import { fold, isAbsolute, partsOf } from "../disk/paths.ts"
import { decodeSettings, type Issue } from "../report/issues.ts"
import type { Definition } from "./Step.ts"
import { isTask, type Task } from "./Task.ts"

/** The variable in which a command finds a need's folder. */
export const variableOf = (key: string): string => `BXAGENTS_IN_${key.toUpperCase().replace(/[^A-Z0-9]/g, "_")}`

const satisfying = (expected: string, holds: (text: string) => boolean) =>
  Schema.String.check(Schema.makeFilter((text) => holds(text) || `Expected ${expected}, got ${JSON.stringify(text)}`))

/** With `/` only at the end of a folder. */
const normalOutput = (output: string): string =>
  partsOf(output)
    .filter((part) => part !== ".")
    .join("/") + (output.endsWith("/") ? "/" : "")

const Output = satisfying(
  'a path inside the outDir, such as "app/index.md" or "dist/", without wildcards',
  (output) => {
    const parts = partsOf(normalOutput(output))
    return (
      parts.length > 0 &&
      !isAbsolute(output) &&
      !/[\\*\0]/.test(output) &&
      !parts.includes("..") &&
      fold(parts[0]!) !== marker
    )
  }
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

const isNamed = (value: unknown) => Predicate.hasProperty(value, "name") && Predicate.isString(value.name)

const isNeeds = (value: unknown): value is object =>
  Predicate.isObject(value) &&
  !Array.isArray(value) &&
  Object.values(value).every((need) => Predicate.isString(need) || isNamed(need))

const DefinitionSchema = Schema.Struct({
  name: satisfying("a name without control characters", (name) => /^\P{Cc}+$/u.test(name)),
  needs: Schema.optional(Schema.declare(isNeeds, { expected: "{ key: a step or its name }" })),
  inputs: Schema.optional(Schema.Array(Input)),
  env: Schema.optional(Schema.Array(satisfying("a variable's name", (name) => /^[^=*\0]+$/.test(name)))),
  outputs: Schema.optional(Schema.Array(Output)),
  version: Schema.optional(Schema.Union([Schema.String, Schema.Finite])),
  manual: Schema.optional(Schema.Boolean),
  check: Schema.optional(Schema.Boolean),
  command: Schema.optional(Schema.NonEmptyString),
  run: Schema.optional(Schema.declare(Predicate.isFunction, { expected: "a function" })),
  result: Schema.optional(Schema.declare(Schema.isSchema, { expected: "a Schema" }))
}).check(
  Schema.makeFilter(({ command, needs = {}, result, run }) => {
    if ((command === undefined) === (run === undefined)) return "Give either `run` or `command`"
    if (command === undefined) return true
    if (result !== undefined) return "A command has no `result`"
    const variables = Object.keys(needs).map(variableOf)
    return (
      new Set(variables).size === variables.length || "Two keys of `needs` give one BXAGENTS_IN_ variable. Rename one"
    )
  })
)

const decode = decodeSettings(DefinitionSchema)

export interface Gathered {
  /** Each with the object that the user wrote. */
  readonly definitions: ReadonlyArray<{ readonly given: unknown; readonly definition: Definition }>
  readonly issues: ReadonlyArray<Issue>
}

/** The given steps, and those that they need as values. Built-in ones are left out. */
export const reachable = (steps: ReadonlyArray<unknown>): Array<Exclude<unknown, Task>> => {
  const found = new Set(steps)
  for (const step of found) {
    if (!Predicate.hasProperty(step, "needs") || !Predicate.isObject(step.needs)) continue
    for (const need of Object.values(step.needs)) if (isNamed(need)) found.add(need)
  }
  return [...found].filter((step) => !isTask(step))
}

export const gather = (steps: ReadonlyArray<unknown>): Gathered => {
  const definitions: Array<Gathered["definitions"][number]> = []
  const issues: Array<Issue> = []
  for (const given of reachable(steps)) {
    const decoded = decode(given)
    if (Result.isSuccess(decoded)) {
      const definition = { ...decoded.success, outputs: decoded.success.outputs?.map(normalOutput) } as Definition
      definitions.push({ given, definition })
    } else {
      const step = isNamed(given)
        ? `steps[${JSON.stringify((given as Definition).name)}]`
        : `steps[${steps.indexOf(given)}]`
      for (const { key, reason } of decoded.failure) issues.push({ key: key === "" ? step : `${step}.${key}`, reason })
    }
  }
  return { definitions, issues }
}

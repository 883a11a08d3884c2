import * as Predicate from "effect/Predicate"

const TypeId = "~bxagents/FromEnv"

/** A setting that the app reads from its environment when it starts. */
export interface FromEnv {
  readonly [TypeId]: { readonly name: string; readonly fallback: string }
}

/**
 * Names a variable for the running app to read, so that its value is never written into the app.
 *
 * @example
 * ```ts
 * import { defineConfig, fromEnv } from "bxagents"
 *
 * export default defineConfig({ moduleSettings: { bxai: { apiKey: fromEnv("MODEL_KEY") } } })
 * ```
 */
export const fromEnv = (name: string, fallback: string = ""): FromEnv => ({ [TypeId]: { name, fallback } })

/** The variable, if `value` came from `fromEnv`. */
export const variableIn = (value: unknown): FromEnv[typeof TypeId] | undefined =>
  Predicate.hasProperty(value, TypeId) ? (value as FromEnv)[TypeId] : undefined

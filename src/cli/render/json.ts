import * as Predicate from "effect/Predicate"
import type { BuildReport } from "../../report/BuildReport.ts"
import { harmless } from "./text.ts"

const deepest = 8

/** Anything that a step can fail with, as data. An error keeps its tag, fields and message, but not its stack. */
const toData = (value: unknown, holders: ReadonlyArray<unknown> = []): unknown => {
  if (Predicate.isBigInt(value)) return String(value)
  if (!Predicate.isObjectOrArray(value)) return value
  if (holders.includes(value) || holders.length > deepest) return "…"
  const inner = (item: unknown) => toData(item, [...holders, value])
  if (Array.isArray(value)) return value.map(inner)
  if (!(value instanceof Error) && Predicate.isFunction(value["toJSON"])) return inner(value["toJSON"]())
  const named = Predicate.hasProperty(value, "_tag") ? { _tag: value._tag } : { name: value["name"] }
  const fields =
    value instanceof Error ? { ...named, message: value.message, ...(value as object), cause: value.cause } : value
  return Object.fromEntries(Object.entries(fields).map(([key, item]) => [key, inner(item)]))
}

/** One line, which the `BuildReport` Schema decodes. */
export const toJson = (report: BuildReport): string =>
  harmless(JSON.stringify({ ...report, errors: report.errors.map((error) => toData(error)) }))

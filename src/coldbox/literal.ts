/** Writes values as BoxLang source in which users' text can only ever be text. */
import * as Predicate from "effect/Predicate"
import { namesakes } from "../disk/paths.ts"
import { type Issue, keyOf } from "../report/issues.ts"
import { type FromEnv, variableIn } from "./FromEnv.ts"

export type Setting =
  | string
  | number
  | boolean
  | null
  | FromEnv
  | ReadonlyArray<Setting>
  | { readonly [key: string]: Setting }

/** The JVM's limit for a constant. */
const longestString = 65_535
const deepest = 64

const secretKey = /(apikey|accesskey|secret|password|token)$/i

/** `#x#` would be evaluated, and a backslash escapes nothing, so JSON's quoting is not safe here. */
const quote = (text: string): string => `"${text.replace(/["#]/g, "$&$&")}"`

/** Expects a value without `issues`. */
export const toLiteral = (value: Setting): string => {
  if (Predicate.isString(value)) return quote(value)
  if (value === null || typeof value !== "object") return JSON.stringify(value)
  const variable = variableIn(value)
  if (variable !== undefined) return `getSystemSetting( ${quote(variable.name)}, ${quote(variable.fallback)} )`
  if (Array.isArray(value)) return value.length === 0 ? "[]" : `[ ${value.map(toLiteral).join(", ")} ]`
  const members = toMembers(value as Readonly<Record<string, Setting>>)
  return members.length === 0 ? "{}" : `{ ${members.join(", ")} }`
}

export const toMembers = (struct: Readonly<Record<string, Setting>>): Array<string> =>
  Object.entries(struct).map(([key, value]) => `${quote(key)} : ${toLiteral(value)}`)

const textProblem = (text: string): string | undefined => {
  if (!text.isWellFormed()) return "This text has half of a surrogate pair, which UTF-8 cannot hold. Remove it."
  if (Buffer.byteLength(text) > longestString)
    return "BoxLang cannot hold text over 65,535 bytes. Put it in a file under app/."
  return undefined
}

/** All that BoxLang cannot hold in `value`, which lies at `path` in the config. */
export const issues = (
  value: unknown,
  path: ReadonlyArray<string | number>,
  holders: ReadonlyArray<unknown> = []
): Array<Issue> => {
  const issue = (reason: string | undefined) => (reason === undefined ? [] : [{ key: keyOf(path), reason }])
  const isSecret =
    secretKey.test(String(path.findLast(Predicate.isString)).replace(/[-_]/g, "")) && path[0] !== "mappings"
  if (isSecret && (value === undefined || (Predicate.isString(value) && value !== ""))) {
    return issue(
      'A secret would be written into the app. Name its variable instead: `fromEnv("NAME")`, from "bxagents", is read when the app starts.'
    )
  }
  if (Predicate.isString(value)) return issue(textProblem(value))
  const variable = variableIn(value)
  if (variable !== undefined) {
    const { fallback, name } = variable
    const isText = Predicate.isString(name) && name !== "" && Predicate.isString(fallback)
    return issue(
      isText
        ? (textProblem(name) ?? textProblem(fallback))
        : "`fromEnv` takes a variable's name, and maybe text to fall back on."
    )
  }
  if (value === null || Predicate.isBoolean(value) || Number.isFinite(value)) return []
  if (holders.includes(value) || holders.length > deepest)
    return issue("This setting holds itself, or is nested over 64 deep. Flatten it.")
  const inner = (item: unknown, key: string | number) => issues(item, [...path, key], [...holders, value])
  if (Array.isArray(value)) return Array.from(value).flatMap(inner)
  if (!Predicate.isObject(value) || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    return issue(
      "BoxLang cannot hold this value. Give text, a finite number, true, false, null, a list or a plain object."
    )
  }
  return [
    ...namesakes(Object.keys(value), (key) => key).flatMap((keys) =>
      issue(`BoxLang takes the keys ${keys.join(" and ")} for one. Keep only one.`)
    ),
    ...Object.entries(value).flatMap(([key, item]) => [...issue(textProblem(key)), ...inner(item, key)])
  ]
}

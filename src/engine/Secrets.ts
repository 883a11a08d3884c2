/** Hides secrets in all that a step says, before any of it is shown or stored. */
import * as Predicate from "effect/Predicate"
import { isSecret } from "./Variables.ts"

export type Mask = (text: string) => string

/** Output comes by the line, so each line of a longer secret is hidden too, unless it is shorter than this. */
const shortestLine = 6

const spellings = (value: string) => [
  value,
  JSON.stringify(value).slice(1, -1),
  encodeURIComponent(value.toWellFormed()),
  ...value.split(/[\r\n]+/).filter((line) => line.trim().length >= shortestLine)
]

/** Replaces each secret by `$NAME`. `variables` is asked each time, since a step may read more of them as it runs. */
export const masking =
  (variables: () => Iterable<readonly [name: string, value: string | undefined]>): Mask =>
  (text) =>
    [...variables()]
      .flatMap(([name, value = ""]) =>
        isSecret(name, value) ? spellings(value).map((secret) => ({ name, secret })) : []
      )
      .toSorted((a, b) => b.secret.length - a.secret.length)
      .reduce((rest, { name, secret }) => rest.replaceAll(secret, () => `$${name}`), text)

const deepest = 8

/** Gives `value` itself where it holds no secret, and otherwise a masked copy of the same class. */
export const maskWithin = <A>(mask: Mask, value: A, holders: ReadonlyArray<unknown> = []): A => {
  if (Predicate.isString(value)) return mask(value) as A
  if (Buffer.isBuffer(value))
    return (mask(value.toString()) === value.toString() ? value : Buffer.from(mask(value.toString()))) as A
  if (
    !Predicate.isObjectOrArray(value) ||
    ArrayBuffer.isView(value) ||
    holders.length > deepest ||
    holders.includes(value)
  )
    return value
  const keys = [
    ...new Set([...Object.getOwnPropertyNames(value), ...(value instanceof Error ? ["message", "stack"] : [])])
  ]
  const fields = keys.map((key) => {
    const field: unknown = Reflect.get(value, key)
    return { key, field, masked: maskWithin(mask, field, [...holders, value]) }
  })
  if (fields.every(({ field, masked }) => Object.is(field, masked))) return value
  if (Array.isArray(value)) return fields.filter(({ key }) => key !== "length").map(({ masked }) => masked) as A
  const copy: object = Object.create(Object.getPrototypeOf(value))
  for (const symbol of Object.getOwnPropertySymbols(value))
    Reflect.defineProperty(copy, symbol, Object.getOwnPropertyDescriptor(value, symbol)!)
  for (const { key, masked } of fields) {
    const enumerable = Object.prototype.propertyIsEnumerable.call(value, key)
    Reflect.defineProperty(copy, key, { value: masked, enumerable, writable: true, configurable: true })
  }
  return copy as A
}

import * as Predicate from "effect/Predicate"

/** Many tagged errors have no message, and are then described by their tag and plain fields. */
export const describeCause = (cause: unknown): string => {
  if (!Predicate.isObject(cause)) return String(cause)
  if (Predicate.isString(cause["message"]) && cause["message"] !== "") return cause["message"]
  const fields = Object.entries(cause)
    .filter(([key, value]) => !["_tag", "name", "message"].includes(key) && !Predicate.isObjectKeyword(value))
    .map(([key, value]) => `${key}: ${String(value)}`)
  return `${String(cause["_tag"] ?? cause["name"] ?? "Error")}${fields.length > 0 ? ` (${fields.join(", ")})` : ""}`
}

/** Decodes settings that people wrote by hand, and words what is wrong with them. */
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import * as SchemaIssue from "effect/SchemaIssue"
import { suggest } from "./wording.ts"

export interface Issue {
  /** Such as `skills.exclude[0]`; empty for the whole. */
  readonly key: string
  readonly reason: string
}

export const keyOf = (path: ReadonlyArray<unknown>): string =>
  path
    .map((part, index) => (typeof part === "number" ? `[${part}]` : `${index === 0 ? "" : "."}${String(part)}`))
    .join("")

const unknownKey = "Unknown key. The keys are "

/** Never quotes the value, which may be a secret. */
const leafHook: SchemaIssue.LeafHook = (issue) =>
  issue._tag === "UnexpectedKey" && SchemaAST.isObjects(issue.ast)
    ? unknownKey +
      issue.ast.propertySignatures
        .map(({ name }) => String(name))
        .filter((name) => !name.startsWith("~"))
        .join(", ")
    : SchemaIssue.defaultLeafHook(issue)

const withSuggestion = (message: string, key: unknown): string => {
  // The opposite of a key is spelt much like it, and is the last thing that was meant.
  const keys = message
    .slice(unknownKey.length)
    .split(", ")
    .filter((known) => !(known === "exclude" && String(key).startsWith("in")))
  const meant = message.startsWith(unknownKey) && suggest(String(key), keys)
  return meant ? `Unknown key. Did you mean \`${meant}\`?` : `${message}.`
}

/** Refuses unknown keys, and gives all issues at once. */
export const decodeSettings = <A>(
  schema: Schema.Codec<A, unknown>
): ((input: unknown) => Result.Result<A, ReadonlyArray<Issue>>) => {
  const decode = Schema.decodeUnknownResult(schema, { errors: "all", onExcessProperty: "error" })
  return (input) =>
    Result.mapError(decode(input), ({ issue }) =>
      SchemaIssue.makeFormatterStandardSchemaV1({ leafHook })(issue).issues.map(({ message, path = [] }) => ({
        key: keyOf(path),
        reason: withSuggestion(message, path.at(-1))
      }))
    )
}

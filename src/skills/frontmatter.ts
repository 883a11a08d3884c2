/** Reads frontmatter with the `yaml` library, and puts its findings in the file's own lines and columns. */
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import { isAlias, isMap, isNode, isScalar, type Pair, parseDocument, type YAMLError } from "yaml"
import { InvalidFrontmatter } from "../report/Errors.ts"
import { type Warning, warning } from "../report/Warning.ts"
import type { Fenced } from "./fences.ts"
import { findSlippedKey, mendSpaces, quoteProse } from "./repair.ts"
import type { Frontmatter } from "./Skill.ts"

export interface Fields {
  /** Trimmed, and absent where empty. */
  readonly name: string | undefined
  readonly description: string | undefined
  readonly frontmatter: Frontmatter
  readonly lines: Readonly<Record<string, number>>
  readonly warnings: ReadonlyArray<Warning>
}

const parse = (source: string) => parseDocument(source, { prettyErrors: false, logLevel: "error" })

const adviceFor = ({ code, message }: YAMLError): string => {
  if (code === "DUPLICATE_KEY") return "This key is repeated. Keep only one."
  if (code === "TAB_AS_INDENT") return "YAML allows no tabs as indentation. Use spaces."
  return `The frontmatter is not valid YAML: ${message}. Check the indentation, and put values with special characters in quotes.`
}

export const readFields = (file: string, fenced: Fenced): Result.Result<Fields, InvalidFrontmatter> => {
  const spaced = mendSpaces(fenced.lines)
  let prose = quoteProse(spaced.lines)
  let source = prose.lines.join("\n")
  let document = parse(source)
  if (document.errors.length > 0) {
    prose = quoteProse(spaced.lines, (yaml) => parse(yaml).errors.length === 0)
    document = parse((source = prose.lines.join("\n")))
  }
  const repairs = [...spaced.repairs, ...prose.repairs]

  const at = (offset: number) => {
    let [line, start] = [fenced.firstLine, 0]
    for (let end; (end = source.indexOf("\n", start)) !== -1 && end < offset; start = end + 1) line++
    return { file, line, column: Math.min(offset, source.length) - start + 1 }
  }
  const invalid = (offset: number, reason: string) => Result.fail(new InvalidFrontmatter({ ...at(offset), reason }))
  const startOf = (node: unknown) => (isNode(node) ? (node.range?.[0] ?? 0) : 0)

  const hardIndent = `\n${source}`.search(/\n[^\S \t\n]+\S/)
  if (hardIndent !== -1) return invalid(hardIndent, "This line is indented with no-break spaces. Type plain ones.")
  const [error] = document.errors
  const slipped = error && findSlippedKey(prose.lines)
  if (slipped !== undefined) {
    const reason = `\`${slipped.key}:\` is indented under \`${slipped.under}\`. If it is a key, remove the indentation. If it is part of that value, put the value in quotes.`
    return Result.fail(new InvalidFrontmatter({ file, line: fenced.firstLine + slipped.index, column: 1, reason }))
  }
  if (error !== undefined) return invalid(error.pos[0], adviceFor(error))
  const { contents } = document
  if (contents !== null && !isMap(contents)) {
    return invalid(startOf(contents), "Frontmatter must be `key: value` lines, with a space after each colon.")
  }

  // JSON is all that steps and the state can hold; the round trip also refuses an alias that holds itself.
  const frontmatter = Result.try(() => {
    const value: Frontmatter = document.toJS() ?? {}
    return Object.values(value).every(Predicate.isString) ? value : (JSON.parse(JSON.stringify(value)) as Frontmatter)
  })
  if (Result.isFailure(frontmatter)) {
    return invalid(
      Math.max(0, source.search(/(?<=^|[\s[{,])\*\S/)),
      "The aliases (`*name`) here are unknown, circular or too many. Write the values out, and quote text that starts with `*`."
    )
  }

  const pairs: ReadonlyArray<Pair> = contents?.items ?? []
  const keyOf = ({ key }: Pair) => (isScalar(key) ? String(key.value).trim() : "")
  const textOf = (key: string): Result.Result<string | undefined, InvalidFrontmatter> => {
    const pair = pairs.find((item) => keyOf(item) === key) ?? pairs.find((item) => keyOf(item).toLowerCase() === key)
    const node = isAlias(pair?.value) ? pair.value.resolve(document) : pair?.value
    if (!isNode(node)) return Result.succeed(undefined)
    if (!isScalar(node))
      return invalid(startOf(pair?.key), `\`${key}\` must be text, and this is a list or map. Put it in quotes.`)
    // The source, because `007` and `1.10` are text here, whatever YAML makes of them.
    return Result.succeed(node.value === null ? undefined : (node.source ?? String(node.value)).trim() || undefined)
  }

  const cuts = pairs.flatMap((pair) => {
    const end = isScalar(pair.value) && pair.value.type === "PLAIN" ? pair.value.range?.[1] : undefined
    const comment = end === undefined ? null : /^([ \t]*(?:\n[ \t]+)?)#[^\s#]/.exec(source.slice(end))
    if (end === undefined || comment === null) return []
    const text = `YAML ends the value of \`${keyOf(pair)}\` at this \`#\`, which starts a comment. Put the value in quotes to keep the rest.`
    return [warning("ValueCutAtComment", text, at(end + comment[1]!.length))]
  })
  const mended = repairs.map(({ advice, column, index }) =>
    warning("FrontmatterRepaired", advice, { file, line: fenced.firstLine + index, column })
  )

  const lines = Object.fromEntries(
    pairs.slice(0, 100).map((pair) => [keyOf(pair).toLowerCase(), at(startOf(pair.key)).line])
  )
  return Result.flatMap(textOf("name"), (name) =>
    Result.map(textOf("description"), (description) => ({
      name,
      description,
      frontmatter: frontmatter.success,
      lines,
      warnings: mended.concat(cuts)
    }))
  )
}

/** A SKILL.md that every agent reads alike: `---` at byte 0, and strict YAML with `name` and `description` as text. */
import { isDeepStrictEqual } from "node:util"
import { isMap, isScalar, parseDocument, stringify } from "yaml"
import type { SkillContents } from "../index.ts"

type Fields = Readonly<Record<string, unknown>>

/** Characters that YAML allows only as escapes, or that some parsers take for a line end. */
const unprintable = /(?![\t\n\r])[\p{Cc}\u2028\u2029\uFEFF\uFFFE\uFFFF]/gu

const strictly = (yaml: string): Fields | undefined => {
  const document = parseDocument(yaml, { logLevel: "silent", prettyErrors: false })
  if (
    document.errors.length + document.warnings.length > 0 ||
    !isMap(document.contents) ||
    yaml.search(unprintable) !== -1
  )
    return undefined
  // Parsers of the older YAML 1.1 take `yes` for true and `2027-01-05` for a date.
  const isAmbiguous = (key: string) => {
    const node = document.get(key, true)
    return (
      isScalar(node) &&
      node.type === "PLAIN" &&
      /^(y|n|yes|no|on|off|[-+.\d][\d_:.eE+T Z-]*|0b[01_]+|=|<<)$/i.test(node.source ?? "")
    )
  }
  try {
    return ["name", "description"].some(isAmbiguous) ? undefined : JSON.parse(JSON.stringify(document.toJS()))
  } catch {
    return undefined
  }
}

/** Text is always quoted and on one line, where nothing in it can pass for a fence. */
const written = (key: string, value: unknown): string => {
  const plain = `${key}: ${String(value)}\n`
  if (key === "name" && isDeepStrictEqual(strictly(plain), { name: value })) return plain
  const style = {
    defaultKeyType: "PLAIN",
    defaultStringType: "QUOTE_DOUBLE",
    doubleQuotedAsJSON: true,
    lineWidth: 0
  } as const
  return stringify({ [key]: value }, style).replace(
    unprintable,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`
  )
}

/** Gives `bytes` themselves where they are portable already. Otherwise the body stays, and so does each entry that is sound. */
export const portableForm = (
  { body, description, frontmatter, name }: Pick<SkillContents, "body" | "description" | "frontmatter" | "name">,
  bytes: Uint8Array
): Uint8Array => {
  const text = Buffer.from(bytes).toString()
  const head = text.slice(0, text.length - body.length)
  const yaml = /^---\r?\n([^]*\n)---(?:\r?\n)?$/.exec(head)?.[1]
  const read = yaml === undefined || /\r(?!\n)/.test(yaml) ? undefined : strictly(yaml)
  const isSame = (key: string, value: string) =>
    typeof read?.[key] === "string" && (key === "name" ? read[key] : read[key].trim()) === value
  const fits = [...String(read?.["description"])].length <= 1024
  if (fits && isSame("name", name) && isSame("description", description) && isDeepStrictEqual(read, frontmatter))
    return bytes

  // `Name:` has served as the name, and would now be a second one.
  const isOurs = (key: string) =>
    ["name", "description"].some((own) => key === own || (key.toLowerCase() === own && !(own in frontmatter)))
  const entries = (/^[^]*?---[^\r\n]*[\r\n]+([^]*[\r\n])\s*---/.exec(head)?.[1] ?? "")
    .replace(/\r\n?/g, "\n")
    .split(/^(?=[^\s#-])/m)
  const sound = new Map(
    entries.flatMap((entry) =>
      Object.entries(strictly(entry) ?? {}).map(([key, value]) => [key, { entry, value }] as const)
    )
  )
  const fields = [
    ["name", name],
    ["description", description],
    ...Object.entries(frontmatter).filter(([key]) => !isOurs(key))
  ] as const
  const kept = fields.map(([key, value]) => {
    const found = sound.get(key)
    return found !== undefined && isDeepStrictEqual(strictly(found.entry), { [key]: value })
      ? found.entry
      : written(key, value)
  })
  return Buffer.from(`---\n${kept.join("")}---\n${body}`)
}

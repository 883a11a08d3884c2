/** The Agent Skills specification's rules for frontmatter. Real use is laxer than they are, so they only ever warn. */
import { Frontmatter } from "effect/ai/Skill"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import leven from "leven"
import { type Warning, warning, type WarningTag } from "../report/Warning.ts"
import { folderNameOf } from "./names.ts"
import type { NamedSkill } from "./Skill.ts"

const { name: _, ...fields } = Frontmatter.schema.fields
const keys = Object.keys(fields) as Array<keyof typeof fields>
const decoders = new Map(keys.map((key) => [key, Schema.decodeUnknownResult(fields[key] as Schema.Codec<unknown>)]))

const knownKeys = ["name", ...keys, "disable-model-invocation"]

const longestName = 64

/** The specification counts code points and Effect's Schema UTF-16 units; this makes them the same. */
const oneUnitEach = (value: unknown) =>
  Predicate.isString(value) ? value.replace(/[\u{10000}-\u{10FFFF}]/gu, "\uFFFD") : value

/** In any script, as for the specification's reference validator. Effect's Schema takes only ASCII. */
const isWellFormed = (given: string): boolean => {
  const name = given.normalize("NFKC")
  return /^[\p{L}\p{N}]+(-[\p{L}\p{N}]+)*$/u.test(name) && name === name.toLowerCase()
}

export const isValidName = (name: string): boolean =>
  isWellFormed(name) && [...name.normalize("NFKC")].length <= longestName

export const nameRule: string = "A name is up to 64 lower-case letters and digits, with single hyphens between them."

const lettersOf = (key: string) => key.toLowerCase().replace(/[-_\s]/g, "")

/** Unknown keys are common, so only one that is a slip of the hand away from a known one counts. */
const meantBy = (key: string): string | undefined =>
  knownKeys.includes(key)
    ? undefined
    : knownKeys.find((known) => {
        const [given, wanted] = [lettersOf(key), lettersOf(known)]
        const isReordered = [...given].toSorted().join("") === [...wanted].toSorted().join("")
        return given[0] === wanted[0] && (isReordered || leven(given, wanted) <= (wanted.length > 8 ? 2 : 1))
      })

const mends: Readonly<Record<string, string>> = {
  "allowed-tools": "Write the tools as one text with spaces between them, as in `allowed-tools: Read Grep`.",
  metadata: "Give it `key: value` lines whose values are text, and quote numbers."
}

export const checkRules = (skill: NamedSkill): Array<Warning> => {
  const { document, file, name } = skill
  const warnings: Array<Warning> = []
  const warn = (tag: WarningTag, key: string, text: string) =>
    warnings.push(warning(tag, text, { file, line: document.lines[key] }))

  const folder = folderNameOf(skill)
  if (document.name === undefined)
    warn("MissingName", "name", `Other tools require a name. Add \`name: ${folder}\` to the frontmatter.`)
  if (name.normalize() !== folder.normalize())
    warn("NameUnlikeFolder", "name", `The name "${name}" is not its folder's, "${folder}". Rename one of them.`)

  if (!isWellFormed(name)) warn("InvalidSkillName", "name", `"${name}" is no valid name. ${nameRule}`)
  if ([...name].length > longestName)
    warn(
      "FieldTooLong",
      "name",
      `\`name\` has ${[...name].length} characters, and may have ${longestName}. Shorten it.`
    )
  const writtenName = document.frontmatter["name"] ?? ""
  if (!Predicate.isString(writtenName))
    warn("InvalidField", "name", "Other tools do not read this `name` as text. Put it in quotes.")
  for (const key of Object.keys(document.frontmatter)) {
    const meant = meantBy(key)
    if (meant !== undefined)
      warn("MisspeltField", key.toLowerCase(), `Other tools do not know \`${key}\`. Did you mean \`${meant}\`?`)
  }

  for (const [key, decode] of decoders) {
    const written = document.frontmatter[key]
    const value = oneUnitEach(
      key === "description" && Predicate.isString(written) ? written && document.description : written
    )
    // A missing description has its own warning.
    if (value === undefined || ((value === null || value === "") && key === "description")) continue
    const result = decode(value)
    if (Result.isSuccess(result)) continue
    const problem = result.failure.message.replace(/\s+/g, " ")
    const limit = /at most (\d+)/.exec(problem)?.[1]
    if (limit !== undefined && Predicate.isString(value))
      warn("FieldTooLong", key, `\`${key}\` has ${value.length} characters, and may have ${limit}. Shorten it.`)
    else
      warn(
        "InvalidField",
        key,
        `\`${key}\` does not have the specified form: ${problem}. ${mends[key] ?? "Write it as one text, in quotes."}`
      )
  }
  return warnings
}

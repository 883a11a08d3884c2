/** The Agent Skills specification's rules for frontmatter. Real use is laxer than they are, so they only ever warn. */
import { Frontmatter } from "effect/ai/Skill"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { type Warning, warning, type WarningTag } from "../report/Warning.ts"
import { folderNameOf } from "./names.ts"
import type { NamedSkill } from "./Skill.ts"

const { fields } = Frontmatter.schema
const keys = Object.keys(fields) as Array<keyof typeof fields>
const decoders = new Map(keys.map((key) => [key, Schema.decodeUnknownResult(fields[key] as Schema.Codec<unknown>)]))

/** The specification counts code points and Effect's Schema UTF-16 units; this makes them the same. */
const oneUnitEach = (value: unknown) =>
  Predicate.isString(value) ? value.replace(/[\u{10000}-\u{10FFFF}]/gu, "\uFFFD") : value

export const isValidName = (name: string): boolean => Schema.is(fields.name)(name)

export const nameRule: string = "A name is up to 64 lower-case letters and digits, with single hyphens between them."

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

  for (const [key, decode] of decoders) {
    const written = document.frontmatter[key]
    const isText = Predicate.isString(written) || written === undefined || written === null
    const value = oneUnitEach(
      isText ? ({ name, description: written && document.description }[key as string] ?? written) : written
    )
    // A missing name or description has its own warning.
    if (value === undefined || ((value === null || value === "") && key === "description")) continue
    const result = decode(value)
    if (Result.isSuccess(result)) continue
    const problem = result.failure.message.replace(/\s+/g, " ")
    const limit = /at most (\d+)/.exec(problem)?.[1]
    if (limit !== undefined && Predicate.isString(value)) {
      warn("FieldTooLong", key, `\`${key}\` has ${value.length} characters, and may have ${limit}. Shorten it.`)
      if (key === "name" && !isValidName(value.replace(/[a-z0-9]+(-[a-z0-9]+)*/g, "a")))
        warn("InvalidSkillName", key, nameRule)
    } else if (key === "name" && isText) warn("InvalidSkillName", key, `"${name}" is no valid name. ${nameRule}`)
    else
      warn(
        "InvalidField",
        key,
        `\`${key}\` does not have the specified form: ${problem}. Quote values that should be text.`
      )
  }
  return warnings
}

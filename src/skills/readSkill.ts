import * as Result from "effect/Result"
import { InvalidEncoding, InvalidFrontmatter, LimitExceeded, LinkSavedAsText } from "../report/Errors.ts"
import { warning } from "../report/Warning.ts"
import { madeBy } from "../report/wording.ts"
import { findFrontmatter } from "./fences.ts"
import { firstParagraph } from "./firstParagraph.ts"
import { type Fields, readFields } from "./frontmatter.ts"
import { linkTarget, longestLink } from "./nearMisses.ts"
import { type Document, largestSkillFile, type SkillFile } from "./Skill.ts"
import { bodyOf, decodeStrictly } from "./text.ts"

const undescribed =
  "This skill has no description, so its first paragraph serves. Add `description:` to its frontmatter."

const documentOf = (
  file: string,
  text: string,
  bodyLine: number,
  { description, frontmatter, lines, name, warnings }: Fields
): Document => ({
  name,
  description: description ?? firstParagraph(bodyOf(text, bodyLine)),
  bodyLine,
  frontmatter,
  lines,
  warnings: description === undefined ? [...warnings, warning("MissingDescription", undescribed, { file })] : warnings
})

/** Reads the bytes of a SKILL.md. `file` is its name in messages. */
export const readSkill = (
  file: string,
  bytes: Uint8Array
): Result.Result<Document, InvalidEncoding | InvalidFrontmatter | LimitExceeded> =>
  Result.flatMap(decodeStrictly(file, bytes), (text) =>
    Result.flatMap(findFrontmatter(file, text), (fenced) =>
      Result.map(readFields(file, fenced), (fields) => documentOf(file, text, fenced.bodyLine, fields))
    )
  )

/** The same for a file that `scan` found. Messages name the steps that made or changed it. */
export const readMadeSkill = (
  bytes: Uint8Array,
  { file, steps }: SkillFile
): Result.Result<Document, InvalidEncoding | InvalidFrontmatter | LimitExceeded | LinkSavedAsText> => {
  const target = bytes.length <= longestLink ? linkTarget(Buffer.from(bytes).toString()) : undefined
  if (target !== undefined && /\.md$|^\.\.?\//i.test(target)) return Result.fail(new LinkSavedAsText({ file, target }))
  if (steps.length === 0) return readSkill(file, bytes)
  if (bytes.length > largestSkillFile) return Result.fail(new LimitExceeded({ file, limit: "skillFile", steps }))
  return Result.mapBoth(readSkill(file, bytes), {
    onSuccess: (document) => ({
      ...document,
      warnings: document.warnings.map((found) => ({ ...found, message: found.message + madeBy(steps) }))
    }),
    onFailure: (error) => {
      if (error._tag === "InvalidEncoding") return new InvalidEncoding({ ...error, steps })
      return error._tag === "LimitExceeded"
        ? new LimitExceeded({ ...error, steps })
        : new InvalidFrontmatter({ ...error, steps })
    }
  })
}

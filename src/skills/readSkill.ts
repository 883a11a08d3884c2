import * as Result from "effect/Result"
import type { InvalidEncoding, InvalidFrontmatter, LimitExceeded } from "../report/Errors.ts"
import { warning } from "../report/Warning.ts"
import { findFrontmatter } from "./fences.ts"
import { firstParagraph } from "./firstParagraph.ts"
import { type Fields, readFields } from "./frontmatter.ts"
import type { Document } from "./Skill.ts"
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

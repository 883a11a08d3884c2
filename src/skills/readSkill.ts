import * as Result from "effect/Result"
import type { InvalidFrontmatter } from "../report/Errors.ts"
import { warning } from "../report/Warning.ts"
import { firstParagraph } from "./firstParagraph.ts"
import { readFields } from "./frontmatter.ts"
import type { Document } from "./Skill.ts"
import type { Split } from "./splitSkill.ts"
import { bodyOf } from "./text.ts"

const undescribed =
  "This skill has no description, so its first paragraph serves. Add `description:` to its frontmatter."

/**
 * What a SKILL.md says of itself. `file` is its name in messages. `parse` reuses the result after an edit to the body unless
 * it has the warning `MissingDescription`, so nothing else may depend on the body.
 */
export const readSkill = (file: string, { fenced, text }: Split): Result.Result<Document, InvalidFrontmatter> =>
  Result.map(readFields(file, fenced), ({ description, frontmatter, lines, name, warnings }) => ({
    name,
    description: description ?? firstParagraph(bodyOf(text, fenced.bodyLine)),
    bodyLine: fenced.bodyLine,
    frontmatter,
    lines,
    warnings: description === undefined ? [...warnings, warning("MissingDescription", undescribed, { file })] : warnings
  }))

import * as Result from "effect/Result"
import type { InvalidEncoding, InvalidFrontmatter, LimitExceeded } from "../report/Errors.ts"
import { warning } from "../report/Warning.ts"
import { findFrontmatter } from "./fences.ts"
import { firstParagraph } from "./firstParagraph.ts"
import { readFields } from "./frontmatter.ts"
import type { Document } from "./Skill.ts"
import { bodyOf, decodeStrictly } from "./text.ts"

/** Reads the bytes of a SKILL.md. `file` is its name in messages. */
export const readSkill = (
  file: string,
  bytes: Uint8Array
): Result.Result<Document, InvalidEncoding | InvalidFrontmatter | LimitExceeded> =>
  Result.gen(function* () {
    const text = yield* decodeStrictly(file, bytes)
    const fenced = yield* findFrontmatter(file, text)
    const { description, ...fields } = yield* readFields(file, fenced)
    const { bodyLine } = fenced
    if (description !== undefined) return { ...fields, description, bodyLine }

    const advice =
      "This skill has no description, so its first paragraph serves. Add `description:` to its frontmatter."
    return {
      ...fields,
      description: firstParagraph(bodyOf(text, bodyLine)),
      bodyLine,
      warnings: [...fields.warnings, warning("MissingDescription", advice, { file })]
    }
  })

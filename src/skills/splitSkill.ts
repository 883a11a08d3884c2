/** All of reading a SKILL.md that needs no YAML. `file` is its name in messages. */
import * as Result from "effect/Result"
import { type InvalidEncoding, type InvalidFrontmatter, LimitExceeded, LinkSavedAsText } from "../report/Errors.ts"
import { type Fenced, findFrontmatter } from "./fences.ts"
import { linkTarget, longestLink } from "./nearMisses.ts"
import { largestSkillFile } from "./Skill.ts"
import { decodeStrictly } from "./text.ts"

export interface Split {
  readonly text: string
  readonly fenced: Fenced
}

export type Unreadable = InvalidEncoding | InvalidFrontmatter | LimitExceeded | LinkSavedAsText

export const splitSkill = (file: string, bytes: Uint8Array): Result.Result<Split, Unreadable> => {
  const target = bytes.length <= longestLink ? linkTarget(Buffer.from(bytes).toString()) : undefined
  if (target !== undefined && /\.md$|^\.\.?\//i.test(target)) return Result.fail(new LinkSavedAsText({ file, target }))
  // The walk refuses such a source, but a step may have made one.
  if (bytes.length > largestSkillFile) return Result.fail(new LimitExceeded({ file, limit: "skillFile" }))
  return Result.flatMap(decodeStrictly(file, bytes), (text) =>
    Result.map(findFrontmatter(file, text), (fenced) => ({ text, fenced }))
  )
}

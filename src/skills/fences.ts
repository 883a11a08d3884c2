/** Finds a SKILL.md's frontmatter, and refuses a file in which it looks misplaced rather than absent. */
import * as Result from "effect/Result"
import { InvalidFrontmatter, LimitExceeded } from "../report/Errors.ts"
import { type Line, linesOf } from "./text.ts"

export interface Fenced {
  /** The lines between the fences; none without frontmatter. */
  readonly lines: ReadonlyArray<string>
  /** The file's line on which they start. */
  readonly firstLine: number
  readonly bodyLine: number
}

const largestFrontmatter = 64 * 2 ** 10

const isFence = ({ text }: Line) => text.trim() === "---"
const isSkillKey = ({ text }: Line) => /^["']?(name|description)["']?\s*:/i.test(text)
/** What editors and habits make of a fence. */
const isNearFence = ({ text }: Line) =>
  /^(?!-\s)(?:[-‐-―]|\+\+\+|```|~~~)[-‐-―`~]* *(?:[a-z]*|#.*)$/i.test(text.replace(/\p{Cf}/gu, "").trim())

/** Whether `first` and the lines right below it are keys, one of them a skill's, and end at a fence. */
const lacksOpening = (first: Line, rest: Iterable<Line>): boolean => {
  let found = isSkillKey(first) || /^---\s*(name|description)\s*:/i.test(first.text)
  for (const line of rest) {
    if (isFence(line)) return found
    if (!found && line.text.trim() === "") return false
    found ||= isSkillKey(line)
  }
  return false
}

/** Whether the rest of a block, up to the line that `closes` it, names a skill. */
const holdsSkillKey = (lines: Iterable<Line>, closes: (line: Line) => boolean): boolean => {
  let found = false
  for (const line of lines) {
    if (found && closes(line)) return true
    if (!found && closes(line) && line.number > 2) return false
    found ||= isSkillKey(line)
  }
  return false
}

/** For a file whose `first` line with text is no fence: the line and the cause, if it has frontmatter all the same. */
const findMisplaced = (first: Line, rest: Generator<Line, undefined>): [Line, string] | undefined => {
  if (/^(---\s*)?["']?[\w-]+["']?\s*:/.test(first.text)) {
    return lacksOpening(first, rest)
      ? [first, "The frontmatter has no opening fence. Put `---` on a line of its own above it."]
      : undefined
  }
  if (isNearFence(first)) {
    return holdsSkillKey(rest, isNearFence)
      ? [first, "This is no frontmatter fence. Make it exactly `---`, at the top of the file."]
      : undefined
  }
  let inComment = false
  for (let line: Line | undefined = first; line !== undefined; line = rest.next().value) {
    const text = line.text.trim()
    if (inComment || text.startsWith("<!--")) inComment = !text.includes("-->")
    else if (isFence(line)) {
      const cause = "Frontmatter must come first, and this block lies below a heading or comment. Move it to the top."
      return holdsSkillKey(rest, isFence) ? [line, cause] : undefined
    } else if (text !== "" && !text.startsWith("#") && !text.startsWith("//")) {
      // Any text is a heading if it is underlined.
      if (!/^=+$/.test(rest.next().value?.text.trim() ?? "")) return undefined
    }
  }
  return undefined
}

export const findFrontmatter = (
  file: string,
  text: string
): Result.Result<Fenced, InvalidFrontmatter | LimitExceeded> => {
  const invalid = ({ number }: Line, reason: string) =>
    Result.fail(new InvalidFrontmatter({ file, line: number, column: 1, reason }))
  const lines = linesOf(text)
  let opening = lines.next().value
  while (opening?.text.trim() === "") opening = lines.next().value

  if (opening === undefined || !isFence(opening)) {
    const misplaced = opening && findMisplaced(opening, lines)
    return misplaced ? invalid(...misplaced) : Result.succeed({ lines: [], firstLine: 1, bodyLine: 1 })
  }

  const inner: Array<string> = []
  let bytes = 0
  for (const line of lines) {
    // A fence that is indented further than the opening one is part of a block value.
    if (isFence(line) && line.text.indexOf("-") <= opening.text.indexOf("-")) {
      return bytes > largestFrontmatter
        ? Result.fail(new LimitExceeded({ file, limit: "frontmatter" }))
        : Result.succeed({ lines: inner, firstLine: opening.number + 1, bodyLine: line.number + 1 })
    }
    if (bytes > largestFrontmatter) continue
    bytes += Buffer.byteLength(line.text) + 1
    inner.push(line.text)
  }
  return invalid(opening, "This frontmatter is never closed. Add a line with `---` below its last key.")
}

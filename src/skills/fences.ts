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
const isCodeFence = ({ text }: Line) => /^(`{3,}|~{3,})[\w -]*$/.test(text.trimEnd())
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
  if (isCodeFence(first)) {
    return holdsSkillKey(rest, isCodeFence)
      ? [
          first,
          "The frontmatter lies within a Markdown code fence. Remove that fence, so that the file starts with `---`."
        ]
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

const indentedFence = "This `---` is indented, so it does not close the frontmatter. Remove the spaces before it."

/** A line between the fences that cannot be meant as YAML. `isClosed` says whether a closing fence follows them. */
const findIntruder = (inner: ReadonlyArray<Line>, isClosed: boolean): [Line, string] | undefined => {
  let isInBlock = false
  for (const [at, line] of inner.entries()) {
    if (isCodeFence(line) && isClosed)
      return [line, "The frontmatter holds a Markdown code fence. Remove it, and leave only `key: value` lines."]
    if (/^\S/.test(line.text)) isInBlock = /:\s+([&!]\S*\s+)*[|>]/.test(line.text)
    if (!isFence(line)) continue
    if (!isClosed) return [line, indentedFence]
    // In a value, more of the value or the next key follows it. After a closing fence, the body does.
    const next = inner.slice(at + 1, at + 100).find(({ text }) => text.trim() !== "")?.text
    const hasGap = !isInBlock && inner[at + 1]?.text.trim() === ""
    if (
      next === undefined
        ? hasGap
        : /^\S/.test(next) && (!/^[\w"'-]+\s*:(\s|$)/.test(next) || (hasGap && /^[A-Z]/.test(next)))
    )
      return [line, indentedFence]
  }
  return undefined
}

/** For frontmatter that says nothing of a skill: whether the block that does comes right after it. */
const isFollowedByAnother = (rest: Generator<Line, undefined>, isEmpty: boolean): boolean => {
  let next = rest.next().value
  while (next?.text.trim() === "") next = rest.next().value
  return (
    next !== undefined &&
    (isFence(next)
      ? holdsSkillKey(rest, isFence)
      : isEmpty && /^["']?[\w-]+["']?\s*:/.test(next.text) && lacksOpening(next, rest))
  )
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

  const inner: Array<Line> = []
  let bytes = 0
  for (const line of lines) {
    // A fence that is indented further than the opening one is part of a value.
    if (isFence(line) && line.text.indexOf("-") <= opening.text.indexOf("-")) {
      const intruder = findIntruder(inner, true)
      if (intruder !== undefined) return invalid(...intruder)
      if (bytes > largestFrontmatter) return Result.fail(new LimitExceeded({ file, limit: "frontmatter" }))
      const isEmpty = inner.every(({ text: own }) => own.trim() === "")
      if (!inner.some(isSkillKey) && isFollowedByAnother(lines, isEmpty)) {
        return invalid(
          line,
          isEmpty
            ? "The opening `---` is doubled, which leaves the frontmatter empty. Remove this one."
            : "The frontmatter ends here, and a second block follows. Join the two."
        )
      }
      return Result.succeed({
        lines: inner.map(({ text: own }) => own),
        firstLine: opening.number + 1,
        bodyLine: line.number + 1
      })
    }
    if (bytes > largestFrontmatter) continue
    bytes += Buffer.byteLength(line.text) + 1
    inner.push(line)
  }
  return invalid(
    ...(findIntruder(inner, false) ?? [
      opening,
      "This frontmatter is never closed. Add a line with `---` below its last key."
    ])
  )
}

/** Matches paths one segment at a time. picomatch reads each segment; what spans segments is ours. */
import braces from "braces"
import picomatch from "picomatch"
import { join, nameOf, parentOf, partsOf } from "../disk/paths.ts"
import type { Globs } from "./Globs.ts"

interface Segment {
  readonly text: string
  /** Absent for `**`. */
  readonly test: RegExp | undefined
  readonly isPlain: boolean
}

interface Pattern {
  readonly isNegative: boolean
  readonly segments: ReadonlyArray<Segment>
  readonly onlyFolders: boolean
}

/** How far a pattern has come along a path. */
interface Position {
  readonly pattern: number
  /** The segments that are used up. One more than there are means: below a folder that the pattern took whole. */
  readonly at: number
  /** Whether each segment so far was the very name. */
  readonly isSpeltOut: boolean
}

/** picomatch takes any parentheses for a group, and `|` for a choice. Outside an extglob they are part of a name. */
const escapePlain = (segment: string): string => {
  const open: Array<boolean> = []
  return segment.replace(/\\.|\[[^\]]+\]|[?*+@!]?\(|[)|]/g, (token) => {
    if (token === ")") return open.pop() === true ? token : "\\)"
    if (token === "|") return open.at(-1) === true ? token : "\\|"
    if (token.endsWith("(") && !token.startsWith("\\")) open.push(token !== "(")
    return token === "(" ? "\\(" : token
  })
}

const segmentOf = (text: string, dot: boolean): Segment => ({
  text,
  test:
    text === "**"
      ? undefined
      : picomatch.makeRe(escapePlain(text), { dot, posix: true, nonegate: true, nobrace: true, windows: false }),
  isPlain: !/[*?[]|[+@!]\(/.test(text.replace(/\\./g, ""))
})

export const make = (
  given: ReadonlyArray<{ readonly isNegative: boolean; readonly text: string }>,
  dot: boolean
): Globs => {
  const patterns: ReadonlyArray<Pattern> = given.flatMap(({ isNegative, text }) => {
    const source = isNegative ? text.slice(1) : text
    const expanded = source.includes("{") ? braces(source, { expand: true, keepEscaping: true, keepQuotes: true }) : []
    return [...new Set([source, ...expanded])].map((glob) => ({
      isNegative,
      segments: partsOf(glob).map((part) => segmentOf(part, dot)),
      onlyFolders: glob.endsWith("/")
    }))
  })
  const bracketed = new Set(
    patterns.flatMap(({ segments }) => segments.map(({ text }) => text).filter((text) => text.includes("[")))
  )
  const existing = new Set<string>()

  const end = ({ pattern }: Position) => patterns[pattern]!.segments.length
  const takesWhole = (position: Position) => {
    const { isNegative, onlyFolders } = patterns[position.pattern]!
    return position.isSpeltOut || onlyFolders || isNegative
  }

  /** Adds a position, and the one after it where `**` may stand for no folder at all. */
  const add = (positions: Array<Position>, position: Position) => {
    const { at, isSpeltOut, pattern } = position
    if (positions.some((other) => other.pattern === pattern && other.at === at && other.isSpeltOut === isSpeltOut))
      return
    positions.push(position)
    if (at < end(position) - 1 && patterns[pattern]!.segments[at]!.test === undefined)
      add(positions, { pattern, at: at + 1, isSpeltOut: false })
  }

  const advance = (from: ReadonlyArray<Position>, folder: string, name: string): Array<Position> => {
    const positions: Array<Position> = []
    const isWild = dot || !name.startsWith(".")
    for (const position of from) {
      const { at, isSpeltOut, pattern } = position
      const segment = patterns[pattern]!.segments[at]
      if (segment === undefined) {
        if (isWild && takesWhole(position)) add(positions, { pattern, at: end(position) + 1, isSpeltOut })
      } else if (segment.test === undefined) {
        if (isWild) add(positions, { pattern, at, isSpeltOut: false })
        if (isWild && at === end(position) - 1) add(positions, { pattern, at: at + 1, isSpeltOut: false })
      } else if (name === segment.text) add(positions, { pattern, at: at + 1, isSpeltOut })
      else if (segment.test.test(name) && !(existing.size > 0 && existing.has(join(folder, segment.text)))) {
        add(positions, { pattern, at: at + 1, isSpeltOut: isSpeltOut && segment.isPlain })
      }
    }
    return positions
  }

  const start: Array<Position> = []
  patterns.forEach((_, pattern) => add(start, { pattern, at: 0, isSpeltOut: true }))
  const folders = new Map<string, ReadonlyArray<Position>>([["", start]])
  const inFolder = (path: string): ReadonlyArray<Position> => folders.getOrInsertComputed(path, positionsAt)
  const positionsAt = (path: string) =>
    path === "" ? start : advance(inFolder(parentOf(path)), parentOf(path), nameOf(path))

  const last = (positions: ReadonlyArray<Position>, counts: (position: Position) => boolean) =>
    positions.reduce(
      (latest, position) => (position.pattern > latest && counts(position) ? position.pattern : latest),
      -1
    )
  const isWanted = (pattern: number) => patterns[pattern]?.isNegative === false
  const coversFolder = (position: Position) =>
    position.at >= end(position) ||
    (position.at === end(position) - 1 && patterns[position.pattern]!.segments[position.at]!.test === undefined)

  return {
    matches: (path) =>
      isWanted(
        last(
          positionsAt(path),
          (position) => position.at >= end(position) + Number(patterns[position.pattern]!.onlyFolders)
        )
      ),
    matchesFolder: (path) => isWanted(last(inFolder(path), coversFolder)),
    leadsTo: (path) => {
      const positions = inFolder(path)
      const wanted = last(
        positions,
        (position) => isWanted(position.pattern) && (position.at < end(position) || takesWhole(position))
      )
      return wanted > last(positions, (position) => !isWanted(position.pattern) && coversFolder(position))
    },
    notice: (folder, names) => {
      const found = bracketed.size === 0 ? [] : names.filter((name) => bracketed.has(name))
      for (const name of found) existing.add(join(folder, name))
      return found
    }
  }
}

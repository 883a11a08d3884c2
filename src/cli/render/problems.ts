/** Diagnostics for people: the place, the source line, the mend and the related files. */
import * as Effect from "effect/Effect"
import type { Platform } from "../../disk/Platform.ts"
import { formatLocation } from "../../report/Location.ts"
import { counted } from "../../report/wording.ts"
import { decodeText, linesOf } from "../../skills/text.ts"
import type { Diagnostic } from "./Diagnostic.ts"
import { harmless, type Paint } from "./text.ts"
import { fit, widthOf } from "./width.ts"

export interface Style {
  readonly paint: Paint
  readonly columns: number | undefined
  /** How many warnings of one tag are shown. */
  readonly mostAlike: number
}

const mostRelated = 5

const shown = (text: string) => harmless(text.replaceAll("\t", " "))

const wrapped = (text: string, columns: number): Array<string> =>
  text.split(" ").reduce<Array<string>>((lines, word) => {
    const line = lines.pop()
    return line === undefined
      ? [word]
      : [...lines, ...(widthOf(`${line} ${word}`) > columns ? [line, word] : [`${line} ${word}`])]
  }, [])

const sourceLine = Effect.fnUntraced(function* (platform: Platform, { file, isAsOnDisk, line, tag }: Diagnostic) {
  // The line of a secret would show it.
  if (file === undefined || line === undefined || !isAsOnDisk || tag === "SecretFound") return undefined
  const bytes = yield* Effect.orElseSucceed(platform.readFile(platform.resolve(file)), () => undefined)
  for (const { number, text } of linesOf(decodeText(bytes ?? new Uint8Array()))) if (number === line) return text
  return undefined
})

const excerpt = (source: string, { column, line }: Diagnostic, { columns = 120, paint }: Style): Array<string> => {
  const gutter = (label: string) => paint("dim", `  ${label.padStart(String(line).length)} |`)
  const room = columns - String(line).length - 5
  const at = Math.max(0, (column ?? 1) - 1)
  // A place far to the right is brought into view.
  const before = at > room / 2 ? `…${shown(source.slice(at - Math.floor(room / 3), at))}` : shown(source.slice(0, at))
  return [
    `${gutter(String(line))} ${fit(before + shown(source.slice(at, at + 4 * room)), room)}`,
    ...(column === undefined ? [] : [`${gutter("")} ${" ".repeat(widthOf(before))}${paint("bold", "^")}`])
  ]
}

const render = (diagnostic: Diagnostic, source: string | undefined, style: Style): string => {
  const { level, tag, text } = diagnostic
  const related = diagnostic.related.filter((file) => !text.includes(file))
  const { columns, paint } = style
  const place = harmless(formatLocation(diagnostic))
  const lines = text.split(/\r?\n/).map(shown)
  return [
    `${paint(level === "error" ? "red" : "yellow", `${level} ${tag}`)}${place && ` ${paint("bold", place)}`}`,
    ...(source === undefined ? [] : excerpt(source, diagnostic, style)),
    ...lines
      .flatMap((line) => (columns === undefined ? [line] : wrapped(line, columns - 2)))
      .map((line) => `  ${line}`),
    ...related.slice(0, mostRelated).map((file) => paint("dim", `  also ${harmless(file)}`)),
    ...(related.length > mostRelated ? [paint("dim", `  and ${related.length - mostRelated} more`)] : []),
    ""
  ].join("\n")
}

export const renderProblems = Effect.fnUntraced(function* (
  platform: Platform,
  diagnostics: ReadonlyArray<Diagnostic>,
  style: Style
): Effect.fn.Return<string> {
  const blocks: Array<string> = []
  const counts = new Map<string, number>()
  for (const diagnostic of diagnostics) {
    const count = diagnostic.level === "error" ? 0 : (counts.get(diagnostic.tag) ?? 0) + 1
    counts.set(diagnostic.tag, count)
    if (count <= style.mostAlike) blocks.push(render(diagnostic, yield* sourceLine(platform, diagnostic), style))
  }
  for (const [tag, count] of counts) {
    if (count <= style.mostAlike) continue
    blocks.push(
      `${style.paint("yellow", counted(count - style.mostAlike, `more ${tag} warning`))}; --json lists them all.\n`
    )
  }
  return blocks.join("\n")
})

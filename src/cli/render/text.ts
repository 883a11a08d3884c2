/** Text as a terminal takes it. */
import { stripVTControlCharacters } from "node:util"

const escape = (character: string) =>
  character
    .split("")
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .join("")

/**
 * Escapes control characters, and those that reorder what is around them or show as nothing. Users' text is then on one
 * line, and within a JSON string its meaning stays the same.
 */
export const harmless = (text: string): string =>
  text.replace(/[\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069\u{E0001}-\u{E007F}]/gu, escape)

/** For prose, where a line end or a tab is only a space. */
export const oneLine = (text: string): string => harmless(text.replace(/\s+/g, " "))

/** GitHub's runner acts on `##[` anywhere, and on `::` at a line's start. Within a JSON string, the meaning stays the same. */
export const withoutRunnerCommands = (text: string): string =>
  text.replace(/(?<=##)\[|(?<=^(?:\s|\p{Cc}\[[\d;]*m)*):(?=:)/gmu, escape)

/** Of all that a command could tell a terminal, only colours pass, and those end with the line. */
export const withColoursOnly = (line: string, hasColours: boolean): string => {
  const parts = line.split(/(\p{Cc}\[[\d;:]*m)/u)
  const isColour = (part: string, at: number) => at % 2 === 1 && part.startsWith("\x1b")
  const shown = parts.map((part, at) =>
    isColour(part, at) ? (hasColours ? part : "") : stripVTControlCharacters(part).split("\t").map(harmless).join("\t")
  )
  return shown.join("") + (hasColours && parts.length > 1 ? "\x1b[0m" : "")
}

const codes = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 }

export type Paint = (style: keyof typeof codes, text: string) => string

export const painter =
  (colours: boolean): Paint =>
  (style, text) =>
    colours ? `\x1b[${codes[style]}m${text}\x1b[0m` : text

export const duration = (ms: number): string => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`)

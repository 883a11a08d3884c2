/** Text as a terminal takes it. */

/** Control characters, and those that reorder what is around them. */
const unsafe = /[\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069]/gu

const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`

/** Makes users' text harmless and keeps it on one line. Within a JSON string, the meaning stays the same. */
export const harmless = (text: string): string => text.replace(unsafe, escape)

/** For prose, where a line end or a tab is only a space. */
export const oneLine = (text: string): string => harmless(text.replace(/\s+/g, " "))

const codes = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 }

export type Paint = (style: keyof typeof codes, text: string) => string

export const painter =
  (colours: boolean): Paint =>
  (style, text) =>
    colours ? `\x1b[${codes[style]}m${text}\x1b[0m` : text

export const duration = (ms: number): string => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`)

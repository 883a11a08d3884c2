/** Text measured in a terminal's columns, where a character may take none or two. */
import { displayWidth } from "effect/cli/CliOutput"

const isPlain = (text: string) => /^[ -~]*$/.test(text)

export const widthOf = (text: string): number => (isPlain(text) ? text.length : displayWidth(text))

let graphemes: Intl.Segmenter | undefined

/** Cuts text to a number of columns, and never within a character. */
export const fit = (text: string, columns: number): string => {
  if (isPlain(text.slice(0, columns + 1)))
    return text.length <= columns ? text : `${text.slice(0, Math.max(0, columns - 1))}…`
  let [kept, width] = ["", 0]
  for (const { index, segment } of (graphemes ??= new Intl.Segmenter()).segment(text)) {
    if (width < columns) kept = text.slice(0, index)
    if ((width += widthOf(segment)) > columns) return `${kept}…`
  }
  return text
}

export const padded = (text: string, columns: number): string => text + " ".repeat(Math.max(0, columns - widthOf(text)))

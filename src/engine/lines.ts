/** Splits a command's output into lines, in bounded memory. */
import type { Mask } from "./Secrets.ts"

/** The rest of a longer line is dropped. */
export const longestLine: number = 32_768

export const splitLines = (
  mask: Mask,
  print: (line: string) => void
): { readonly add: (text: string) => void; readonly end: () => void } => {
  let [start, length, afterReturn] = ["", 0, false]
  const extend = (text: string) => {
    // Twice as much is held, so that a secret which lies across the cut is still found whole.
    if (start.length < 2 * longestLine) start += text.slice(0, 2 * longestLine - start.length)
    length += text.length
  }
  const flush = () => {
    print(length <= longestLine ? mask(start) : `${mask(start).slice(0, longestLine)}… (cut from ${length} characters)`)
    ;[start, length] = ["", 0]
  }
  return {
    add: (text) => {
      const parts = (afterReturn && text.startsWith("\n") ? text.slice(1) : text).split(/\r\n|[\r\n]/)
      if (text !== "") afterReturn = text.endsWith("\r")
      parts.forEach((part, index) => {
        if (index > 0) flush()
        extend(part)
      })
    },
    end: () => void (length > 0 && flush())
  }
}

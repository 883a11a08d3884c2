/** A file's text, counted in lines as BoxLang counts them: a BOM is dropped, and CRLF, CR and LF each end a line. */
import { isUtf8 } from "node:buffer"
import * as Result from "effect/Result"
import { InvalidEncoding } from "../report/Errors.ts"

export const lineEnd: RegExp = /\r\n|\r|\n/

const utf8 = new TextDecoder()

export const decodeText = (bytes: Uint8Array): string => utf8.decode(bytes)

export const decodeStrictly = (file: string, bytes: Uint8Array): Result.Result<string, InvalidEncoding> => {
  // UTF-16 starts with a BOM of its own, or has a NUL beside each Latin letter.
  if (bytes.lastIndexOf(0, 3) !== -1 || (bytes[0]! >= 0xfe && bytes[1]! >= 0xfe)) {
    const nulCount = bytes.subarray(0, 8).filter((byte) => byte === 0).length
    return Result.fail(
      new InvalidEncoding({ file, line: 1, encoding: nulCount > 4 ? "UTF-32 or a binary format" : "UTF-16" })
    )
  }
  if (isUtf8(bytes)) return Result.succeed(decodeText(bytes))
  const lines = Buffer.from(bytes).toString("latin1").split(lineEnd)
  return Result.fail(
    new InvalidEncoding({ file, line: lines.findIndex((line) => !isUtf8(Buffer.from(line, "latin1"))) + 1 })
  )
}

export interface Line {
  readonly text: string
  /** 1-based. */
  readonly number: number
  /** The offset at which the next line starts. */
  readonly end: number
}

/** Lazily, since most callers need only the top of a file. */
export function* linesOf(text: string): Generator<Line, undefined> {
  const pattern = /([^\r\n]*)(?:\r\n|\r|\n|$)/y
  for (let number = 1; pattern.lastIndex < text.length; number++) {
    yield { text: pattern.exec(text)![1]!, number, end: pattern.lastIndex }
  }
}

export const bodyOf = (text: string, bodyLine: number): string => {
  if (bodyLine === 1) return text
  for (const { end, number } of linesOf(text)) if (number === bodyLine - 1) return text.slice(end)
  return ""
}

/** Standard output and standard error, with one line at the bottom of a terminal that can be redrawn. */
import { TerminalCapabilities } from "effect/cli/TerminalCapabilities"
import * as Effect from "effect/Effect"
import { type Paint, painter, withoutRunnerCommands } from "./render/text.ts"

export interface Channel {
  /** Adds the line end. The text must be safe for a terminal already. */
  readonly print: (text: string) => void
  readonly paint: Paint
}

export interface Screen {
  /** What the command was asked for. */
  readonly result: Channel
  /** Progress and steps' output. It gives way to a result that a program will read. */
  readonly log: Channel
  readonly problems: Channel
  /** For a result that a CI system is meant to act on. */
  readonly printAsIs: (text: string) => void
  readonly hasColours: boolean
  /** Absent on a pipe. */
  readonly columns: () => number | undefined
  /** Redraws the bottom line; `undefined` removes it. Absent where that is not possible. */
  readonly status: ((line: string | undefined) => void) | undefined
}

/**
 * Takes over `process.stdout`, since users' steps and configs print to it too: their text must not run into the status
 * line, nor into a result that `isData`.
 */
export const open = Effect.fnUntraced(function* (isData: boolean): Effect.fn.Return<Screen> {
  const { canAnimate, ...terminal } = yield* TerminalCapabilities
  const canColor = terminal.canColor && !["0", "false"].includes(process.env["FORCE_COLOR"] ?? "")
  const isOnGitHub = process.env["GITHUB_ACTIONS"] === "true"
  const inert = (text: string) => (isOnGitHub ? withoutRunnerCommands(text) : text)
  const { stdout } = process
  const writeOut = stdout.write.bind(stdout)
  let statusIsShown = false
  let atLineStart = true

  const status = (line: string | undefined) => {
    if (statusIsShown || (line !== undefined && atLineStart)) writeOut(`\r${line ?? ""}\x1b[K`)
    statusIsShown = line !== undefined && atLineStart
  }
  const makeRoomOn = (stream: NodeJS.WriteStream) => {
    const write = stream.write.bind(stream) as (...parts: ReadonlyArray<unknown>) => boolean
    stream.write = (...parts: ReadonlyArray<unknown>) => {
      status(undefined)
      atLineStart = String(parts[0]).endsWith("\n")
      return write(...parts)
    }
  }
  const animates = canAnimate && !isData
  if (animates) [stdout, process.stderr].forEach(makeRoomOn)
  if (isData)
    stdout.write = (...parts: ReadonlyArray<unknown>) => Reflect.apply(process.stderr.write, process.stderr, parts)

  const paint = painter(canColor)
  const log: Channel = { print: (text) => void stdout.write(`${inert(text)}\n`), paint }
  const problems: Channel = {
    print: (text) => void process.stderr.write(`${inert(text)}\n`),
    paint: painter(canColor && process.stderr.isTTY === stdout.isTTY)
  }
  return {
    result: isData ? { print: (text) => void writeOut(`${inert(text)}\n`), paint } : log,
    log: isData ? problems : log,
    problems,
    printAsIs: (text) => void writeOut(`${text}\n`),
    hasColours: canColor,
    columns: () => (stdout.isTTY ? stdout.columns || 80 : undefined),
    status: animates ? status : undefined
  }
})

/**
 * `bxagents.outputs`: the files that builds wrote into the project. Users commit it, so it is sorted, has one file to a
 * line, and is read leniently: a line that a merge has damaged counts as absent, which can only protect a file.
 */
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Digest from "../disk/Digest.ts"
import { isAbsolute } from "../disk/paths.ts"
import { InvalidConfig } from "../report/Errors.ts"

export const fileName: string = "bxagents.outputs"

const formatVersion = 1

export interface Line {
  /** From the root. */
  readonly path: string
  /** As `digestOf` gives it. */
  readonly digest: Digest.Digest
  /** The config file, from the root; empty for a config that is only a value in a program. */
  readonly config: string
  readonly step: string
}

/** Equal for files that differ only in line ends, which git may change on checkout. Like git, it leaves binary files alone. */
export const digestOf = (content: Uint8Array): Digest.Digest => {
  const bytes = Buffer.from(content.buffer, content.byteOffset, content.length)
  if (!bytes.includes("\r\n") || bytes.includes(0)) return Digest.of(bytes)
  return Digest.of(Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1"))
}

const isBelowRoot = (path: string) => !isAbsolute(path) && !/(^|[/\\])(\.\.?)?([/\\]|$)/.test(path)

const lineIn = (text: string): Array<Line> => {
  const fields: unknown = text.startsWith("[") && Result.getOrUndefined(Result.try(() => JSON.parse(text)))
  if (!Array.isArray(fields) || fields.length !== 4 || !fields.every(Predicate.isString)) return []
  const [path, digest, config, step] = fields as [string, string, string, string]
  return isBelowRoot(path) ? [{ path, digest, config, step }] : []
}

export const decode = (bytes: Uint8Array | undefined): Result.Result<Array<Line>, InvalidConfig> => {
  const text = new TextDecoder().decode(bytes)
  const version = Number(/^# bxagents\.outputs, format (\d+)/m.exec(text)?.[1] ?? formatVersion)
  if (version <= formatVersion) return Result.succeed(text.split("\n").flatMap(lineIn))
  const reason = `This list has format ${version}, from a later bxagents. Upgrade bxagents.`
  return Result.fail(new InvalidConfig({ file: fileName, reason }))
}

/** A list without lines is no file at all. */
export const encode = (lines: ReadonlyArray<Line>): Buffer | undefined => {
  if (lines.length === 0) return undefined
  const texts = new Set(
    lines.map(({ config, digest, path, step }) => `${JSON.stringify([path, digest, config, step])}\n`)
  )
  const heading = `# bxagents.outputs, format ${formatVersion}. The files that builds wrote into this project. Commit it.\n`
  return Buffer.from(heading + [...texts].toSorted().join(""))
}

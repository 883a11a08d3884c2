/**
 * `bxagents.outputs`: the files that builds wrote into the project. Users commit it, so it is sorted, has one file to a
 * line, and is read leniently: a line that a merge has damaged counts as absent, which can only protect a file.
 */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Digest from "../disk/Digest.ts"
import { plainMode } from "../disk/Disk.ts"
import { isAbsolute, join } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import { InvalidConfig, type IoFailed } from "../report/Errors.ts"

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

/** git may change line ends on checkout. Like git, this leaves binary files alone. */
export const withPlainLineEnds = (content: Uint8Array): Buffer => {
  const bytes = Buffer.from(content.buffer, content.byteOffset, content.length)
  if (!bytes.includes("\r\n") || bytes.includes(0)) return bytes
  return Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1")
}

export const digestOf = (content: Uint8Array): Digest.Digest => Digest.of(withPlainLineEnds(content))

const isBelowRoot = (path: string) => !isAbsolute(path) && !/(^|[/\\])(\.\.?)?([/\\]|$)/.test(path)

const lineIn = (text: string): Array<Line> => {
  const fields: unknown = text.startsWith("[") && Result.getOrUndefined(Result.try(() => JSON.parse(text)))
  if (!Array.isArray(fields) || fields.length !== 4 || !fields.every(Predicate.isString)) return []
  const [path, digest, config, step] = fields as [string, string, string, string]
  return isBelowRoot(path) ? [{ path, digest, config, step }] : []
}

export interface Ledger {
  readonly lines: ReadonlyArray<Line>
  /** The lines that were not selected, as they are written. */
  readonly verbatim: ReadonlyArray<string>
}

/** Tells from a line's text whether it is worth decoding. */
export type Selection = (text: string) => boolean

/** The lines for files at or below `places`; with `owner`, only that step's. */
export const selecting = (places: ReadonlyArray<string>, owner?: Pick<Line, "config" | "step">): Selection => {
  const starts = places.flatMap((place) => [`[${JSON.stringify(place)}`, `[${JSON.stringify(place).slice(0, -1)}/`])
  const end = owner === undefined ? "" : `,${JSON.stringify([owner.config, owner.step]).slice(1)}`
  return (text) => starts.some((start) => text.startsWith(start)) && text.endsWith(end)
}

export const decode = (
  bytes: Uint8Array | undefined,
  selects: Selection = () => true
): Result.Result<Ledger, InvalidConfig> => {
  const text = new TextDecoder().decode(bytes)
  const version = Number(/^# bxagents\.outputs, format (\d+)/m.exec(text)?.[1] ?? formatVersion)
  if (version > formatVersion) {
    const reason = `This list has format ${version}, from a later bxagents. Upgrade bxagents.`
    return Result.fail(new InvalidConfig({ file: fileName, reason }))
  }
  const [lines, verbatim]: [Array<Line>, Array<string>] = [[], []]
  for (const line of text.split(/\r?\n/)) {
    if (selects(line)) lines.push(...lineIn(line))
    else if (line.startsWith("[")) verbatim.push(line)
  }
  return Result.succeed({ lines, verbatim })
}

/** A list without lines is no file at all. */
export const encode = ({ lines, verbatim }: Ledger): Buffer | undefined => {
  if (lines.length + verbatim.length === 0) return undefined
  const texts = new Set(lines.map(({ config, digest, path, step }) => JSON.stringify([path, digest, config, step])))
  const heading = `# bxagents.outputs, format ${formatVersion}. The files that builds wrote into this project. Commit it.`
  return Buffer.from(`${heading}\n${[...verbatim, ...texts].toSorted().join("\n")}\n`)
}

/** `undefined` where there is no list. */
export const read: Effect.Effect<Buffer | undefined, IoFailed, Run> = Run.use(({ platform }) =>
  platform.readFile(join(platform.root, fileName))
)

/** Changes whenever the list does, and is empty where there is none. */
export const id: Effect.Effect<string, IoFailed, Run> = Effect.map(read, (bytes) =>
  bytes === undefined ? "" : Digest.of(bytes)
)

export const write = Effect.fnUntraced(function* (content: Buffer | undefined): Effect.fn.Return<void, IoFailed, Run> {
  const { platform, scratch } = yield* Run
  const file = join(platform.root, fileName)
  if (content === undefined) return yield* platform.disk.remove(file)
  const draft = yield* scratch
  yield* platform.disk.create([{ path: draft, content, mode: plainMode }])
  yield* platform.disk.rename(draft, file)
})

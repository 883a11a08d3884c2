/** A config as one module, with all that its compilation depended on. */
import * as fs from "node:fs"
import * as Digest from "../../disk/Digest.ts"

export interface Compiled {
  readonly code: string
  /** A source map, as JSON; empty where there is no code to map. */
  readonly map: string
  /** Each file that was read or looked for. While their digests hold, the compiler would give the same again. */
  readonly dependencies: ReadonlyArray<readonly [path: string, digest: Digest.Digest]>
  /** Those of them that are the user's own code. */
  readonly sources: ReadonlyArray<string>
}

export const absent: Digest.Digest = ""

export const digestOfFile = (path: string): Digest.Digest => {
  try {
    return fs.statSync(path, { throwIfNoEntry: false })?.isFile() === true ? Digest.of(fs.readFileSync(path)) : absent
  } catch {
    return absent
  }
}

const firstSeen = new Map<string, Digest.Digest>()

/**
 * For code that Node loads itself, and keeps whatever happens to its file. If that has changed under this process, the
 * digest is one that no new process would give, so that results of the old code never pass for the new one's.
 */
export const digestAsLoaded = (path: string): Digest.Digest => {
  const digest = digestOfFile(path)
  if (digest === absent) return absent
  const first = firstSeen.get(path) ?? digest
  firstSeen.set(path, first)
  return first === digest ? digest : Digest.of(first + digest)
}

/** Three parts, so that neither the code nor the map has to be escaped. JSON holds no raw line end. */
export const encode = ({ code, map, ...rest }: Compiled): Buffer =>
  Buffer.from(`${JSON.stringify(rest)}\n${map}\n${code}`)

export const decode = (bytes: Buffer): Compiled => {
  const mapAt = bytes.indexOf("\n") + 1
  const codeAt = bytes.indexOf("\n", mapAt) + 1
  const rest = JSON.parse(bytes.toString("utf8", 0, mapAt)) as Omit<Compiled, "code" | "map">
  return { ...rest, map: bytes.toString("utf8", mapAt, codeAt - 1), code: bytes.toString("utf8", codeAt) }
}

/** A config as one script, with all that its compilation depended on. */
import type * as Digest from "../../disk/Digest.ts"

export interface Compiled {
  /** The body of an async function that gives the module's exports. */
  readonly code: string
  /** A source map, as JSON; empty where there is no code to map. */
  readonly map: string
  /** Each file that was read or looked for. While their digests hold, the compiler would give the same again. */
  readonly dependencies: ReadonlyArray<readonly [path: string, digest: Digest.Digest]>
  /** Those of them that are the user's own code. */
  readonly sources: ReadonlyArray<string>
  /** The packages that it imports, each where Node finds it. */
  readonly packages: ReadonlyArray<string>
  /** Whether it could start a process while it loads. */
  readonly mayStartProcesses: boolean
  /** Whether it uses `import.meta`, or imports a name that it works out. */
  readonly resolvesNames: boolean
}

/** The names under which compiled code finds what the host gives it. The last is as long as `import`, to keep the map true. */
export const names = { api: "__bxagents", meta: "__bxagents_meta", import: "$mport" } as const

/** Three parts, so that neither the code nor the map has to be escaped. JSON holds no raw line end. */
export const encode = ({ code, map, ...rest }: Compiled): Buffer =>
  Buffer.from(`${JSON.stringify(rest)}\n${map}\n${code}`)

export const decode = (bytes: Buffer): Compiled => {
  const mapAt = bytes.indexOf("\n") + 1
  const codeAt = bytes.indexOf("\n", mapAt) + 1
  const rest = JSON.parse(bytes.toString("utf8", 0, mapAt)) as Omit<Compiled, "code" | "map">
  return { ...rest, map: bytes.toString("utf8", mapAt, codeAt - 1), code: bytes.toString("utf8", codeAt) }
}

/**
 * The record of what builds wrote into the outDir. It decides what a build may delete, so unlike the state it outlives
 * upgrades and `--force`. A file's line is added before the file lands, so a kill leaves no output unrecorded.
 *
 * The first line gives the format and a random id. Each other line is a JSON array of a path and a digest.
 */
import { randomUUID } from "node:crypto"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as ByteParts from "../disk/ByteParts.ts"
import type { Digest } from "../disk/Digest.ts"
import { plainMode } from "../disk/Disk.ts"
import { join } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import type { IoFailed } from "../report/Errors.ts"

export const fileName: string = "written"

export type Entry = readonly [path: string, file: { readonly digest: Digest }]

export interface Written {
  /** Empty while there is no record. A record that was lost and begun again has another. */
  readonly id: Effect.Effect<string>
  readonly has: (path: string, digest: Digest) => Effect.Effect<boolean>
  /** The recorded paths that start with a dot. */
  readonly dotPaths: Effect.Effect<Array<string>>
  /** Gives `true` when the record has grown enough to be worth a `replace`. */
  readonly add: (entries: Iterable<Entry>) => Effect.Effect<boolean, IoFailed>
  /** Puts `entries` in the place of all lines for the paths that `covers` accepts. */
  readonly replace: (covers: (path: string) => boolean, entries: ReadonlyArray<Entry>) => Effect.Effect<void, IoFailed>
}

const format = "bxagents written 1 "
const headingLength = format.length + 36

/** Searching the bytes is faster than splitting them into lines, up to about this many times. */
const mostSearches = 32

const smallestWorthReplacing = 2 ** 16

const lineOf = (path: string, digest: Digest) => `[${JSON.stringify(path)},"${digest}"]`

/** Each line has its line end before it, so that a line which a crash cut short harms no other. */
const bytesOf = (entries: Iterable<Entry>): Array<Buffer> => {
  const lines = ByteParts.make()
  for (const [path, { digest }] of entries) lines.add(`\n${lineOf(path, digest)}`)
  return lines.parts()
}

const pathIn = (line: string): string | undefined =>
  Result.getOrUndefined(Result.try(() => String(JSON.parse(line)[0])))

export const open: Effect.Effect<Written, never, Run> = Effect.gen(function* () {
  const { home, platform, scratch } = yield* Run
  const { disk } = platform
  const file = join(home, fileName)
  let id: string | undefined
  let loaded: { readonly bytes: Buffer; searches: number; lines?: Set<string> } | undefined

  const readId = Effect.gen(function* () {
    const isFile = (yield* platform.stat(file))?.kind === "file"
    const heading = isFile ? (yield* disk.readPart(file, 0, headingLength)).toString() : ""
    return heading.length === headingLength && heading.startsWith(format) ? heading.slice(format.length) : ""
  }).pipe(Effect.orElseSucceed(() => ""))
  const currentId = Effect.suspend(() =>
    id === undefined ? Effect.map(readId, (read) => (id = read)) : Effect.succeed(id)
  )

  const load = Effect.gen(function* () {
    if (loaded !== undefined) return loaded
    const bytes =
      (yield* currentId) === "" ? undefined : yield* Effect.orElseSucceed(platform.readFile(file), () => undefined)
    return (loaded = { bytes: bytes ?? Buffer.alloc(0), searches: 0 })
  })

  const rewrite = Effect.fnUntraced(function* (parts: ReadonlyArray<Buffer>) {
    const [draft, newId] = [yield* scratch, (yield* currentId) || randomUUID()]
    yield* disk.create([{ path: draft, content: [Buffer.from(format + newId), ...parts], mode: plainMode }])
    if (id === "") yield* disk.remove(file)
    yield* disk.rename(draft, file)
    id = newId
    loaded = undefined
  })

  return {
    id: currentId,
    has: (path, digest) =>
      Effect.map(load, (record: NonNullable<typeof loaded>) =>
        record.searches++ < mostSearches
          ? record.bytes.includes(`\n${lineOf(path, digest)}`)
          : (record.lines ??= new Set(record.bytes.toString().split("\n"))).has(lineOf(path, digest))
      ),
    dotPaths: Effect.map(load, ({ bytes }) =>
      bytes.includes('\n[".')
        ? (bytes.toString().match(/(?<=\n)\["\.[^\n]*/g) ?? []).flatMap((line) => pathIn(line) ?? [])
        : []
    ),
    add: Effect.fnUntraced(function* (entries) {
      const parts = bytesOf(entries)
      if (parts.length === 0) return false
      if ((yield* currentId) === "") return yield* Effect.as(rewrite(parts), false)
      const [content, size] = [Buffer.concat(parts), (yield* platform.stat(file))?.size ?? 0]
      // The file may be read-only or another user's, and can still be replaced.
      yield* Effect.catch(disk.append({ path: file, content, mode: plainMode }), () =>
        Effect.flatMap(platform.readFile(file), (bytes) =>
          rewrite([bytes?.subarray(headingLength) ?? Buffer.alloc(0), content])
        )
      )
      loaded = undefined
      return size > smallestWorthReplacing && Math.clz32(size + content.length) < Math.clz32(size)
    }),
    replace: Effect.fnUntraced(function* (covers, entries) {
      const others = (yield* load).bytes
        .toString()
        .split("\n")
        .filter((line) => {
          const path = pathIn(line)
          return path !== undefined && !covers(path)
        })
      yield* rewrite([Buffer.from([...new Set(others)].map((line) => `\n${line}`).join("")), ...bytesOf(entries)])
    })
  }
})

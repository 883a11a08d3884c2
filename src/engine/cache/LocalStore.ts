/** Entries in a folder, bounded in size. An entry's mtime is the time of its last use. */
import { randomUUID } from "node:crypto"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { isFailure, plainMode, type Sized } from "../../disk/Disk.ts"
import { join } from "../../disk/paths.ts"
import { namesIn, type Platform } from "../../disk/Platform.ts"
import type { IoFailed } from "../../report/Errors.ts"

export interface Options {
  readonly dir: string
  readonly maxSize: number
}

export interface LocalStore {
  readonly find: (key: string) => Effect.Effect<Sized | undefined, IoFailed>
  /** A new path beside the entries, from which `adopt` can take a file without copying it. */
  readonly draft: (key: string) => Effect.Effect<string, IoFailed>
  /** Moves a file into the store, and gives its new path. */
  readonly adopt: (key: string, file: Sized) => Effect.Effect<string, IoFailed>
}

/** The folder may be the user's, so only files with names of this form are ever removed. */
const ownName = /^[0-9a-f]{64}\.bxagents(\.[0-9a-f-]{36})?$/

/** Each build adds a line with the bytes that it stored, so that the entries need not be listed to learn their size. */
const tallyName = "size.bxagents"

const longestTally = 4096

/** Making more room than is needed keeps the next builds from having to. */
const shareAfterEviction = 0.9

/** Evicts when the scope closes. */
export const open = Effect.fnUntraced(function* (
  platform: Platform,
  { dir, maxSize }: Options
): Effect.fn.Return<LocalStore, never, Scope.Scope> {
  const { disk } = platform
  const pathOf = (key: string) => join(dir, `${key}.bxagents`)
  const tally = join(dir, tallyName)
  const touch = (path: string) =>
    Effect.flatMap(Clock.currentTimeMillis, (now) => Effect.ignore(disk.setTime(path, now)))
  const makeFolder = yield* Effect.cached(Effect.uninterruptible(disk.makeFolders([dir])))
  let added = 0

  const evict = Effect.gen(function* () {
    const paths = (yield* namesIn(platform, dir)).filter((name) => ownName.test(name)).map((name) => join(dir, name))
    // Another build may share the folder, and remove an entry at any moment.
    const newestFirst = (yield* disk.stat(paths))
      .flatMap((stamp, at) =>
        stamp === undefined || isFailure(stamp) ? [] : [{ path: paths[at]!, size: stamp.size, used: stamp.mtimeMs }]
      )
      .toSorted((a, b) => b.used - a.used)
    const isFull = newestFirst.reduce((sum, { size }) => sum + size, 0) > maxSize
    let [seen, left] = [0, 0]
    for (const { path, size } of newestFirst) {
      if ((seen += size) > maxSize * shareAfterEviction && isFull && left > 0) yield* disk.remove(path)
      else left += size
    }
    return left
  })

  yield* Effect.addFinalizer(() =>
    Effect.gen(function* () {
      if (added === 0) return
      const text = (yield* platform.readFile(tally))?.toString()
      const total = text?.split("\n").reduce((sum, line) => sum + Number(line), added) ?? Number.NaN
      const fits = total <= maxSize
      const isRewritten = !fits || text!.length > longestTally
      const bytes = !fits ? yield* evict : isRewritten ? total : added
      if (isRewritten) yield* disk.remove(tally)
      yield* disk.append({ path: tally, content: Buffer.from(`${bytes}\n`), mode: plainMode })
    }).pipe(Effect.ignore)
  )

  return {
    find: Effect.fnUntraced(function* (key) {
      const stamp = yield* platform.stat(pathOf(key))
      if (stamp?.kind !== "file") return undefined
      yield* touch(pathOf(key))
      return { path: pathOf(key), size: stamp.size }
    }),
    draft: (key) => Effect.map(makeFolder, () => `${pathOf(key)}.${randomUUID()}`),
    adopt: Effect.fnUntraced(function* (key, { path, size }) {
      yield* makeFolder
      yield* disk.rename(path, pathOf(key))
      yield* touch(pathOf(key))
      added += size
      return pathOf(key)
    })
  }
})

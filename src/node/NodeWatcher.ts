/**
 * Follows what builds read, with one plain `fs.watch` for each folder. A recursive one would watch all that the copy
 * ignores, and on Node 20 goes deaf to a file once an editor has saved it by rename.
 */
import * as fs from "node:fs"
import * as path from "node:path"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { errnoOf } from "../disk/Disk.ts"
import { contains } from "../disk/paths.ts"
import type { Matters, Watcher } from "../disk/Watcher.ts"
import { IoFailed } from "../report/Errors.ts"
import { native, slashed, upFrom } from "./paths.ts"
import { tryLstat } from "./tryLstat.ts"

interface Followed {
  readonly handle: fs.FSWatcher
  /** Single entries that matter. */
  readonly names: Set<string>
  readonly readers: Map<string, Matters>
  /** The readers that have seen this folder since the last change in it or below it. */
  readonly covered: Set<string>
}

export interface NodeWatcher extends Watcher {
  /** Stops following anything, for when the rules have changed. */
  readonly reset: () => void
  /** Fails if a folder could not be followed for lack of watches. */
  readonly check: Effect.Effect<void, IoFailed>
}

/** `isRename` for an entry that came or went. */
export type OnChange = (path: string, isRename: boolean) => void

const mostLinks = 40

const targetOf = (file: string): string | undefined => {
  try {
    return tryLstat(file)?.isSymbolicLink() === true ? fs.readlinkSync(file) : undefined
  } catch {
    return undefined
  }
}

export const make = (onChange: OnChange): Effect.Effect<NodeWatcher, never, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.sync(() => makeUnsafe(onChange)),
    ({ reset }) => Effect.sync(reset)
  )

const makeUnsafe = (onChange: OnChange): NodeWatcher => {
  const folders = new Map<string, Followed>()
  /** Paths whose whole way is followed. A change on any way empties it. */
  const traced = new Set<string>()
  let exhaustedAt: string | undefined

  const drop = (top: string) => {
    for (const [folder, { handle }] of folders) {
      if (!contains(slashed(top), slashed(folder))) continue
      handle.close()
      folders.delete(folder)
    }
  }

  const changed = (folder: string, entry = folder, isRename = false) => {
    for (const above of upFrom(folder)) folders.get(above)?.covered.clear()
    onChange(entry, isRename)
  }

  const hear = (folder: string, { names, readers }: Followed, event: string, name: string | null) => {
    if (name === null) return changed(folder)
    const entry = path.join(folder, name)
    const wasFolder = folders.has(entry)
    // The name may now mean another folder, and a watch stays with the old one.
    if (wasFolder && event === "rename") drop(entry)
    if (names.has(name)) traced.clear()
    const isFile = !wasFolder && (tryLstat(entry)?.isFile() ?? true)
    if (wasFolder || names.has(name) || [...readers.values()].some((matters) => matters(name, isFile)))
      changed(folder, entry, event === "rename")
  }

  const follow = (folder: string): Followed | undefined => {
    if (folders.has(folder)) return folders.get(folder)
    try {
      const handle = fs.watch(folder, (event, name) => hear(folder, followed, event, name))
      const followed: Followed = { handle, names: new Set(), readers: new Map(), covered: new Set() }
      handle.on("error", () => {
        drop(folder)
        traced.clear()
        changed(folder)
      })
      return folders.set(folder, followed).get(folder)
    } catch (thrown) {
      // A folder that is gone or closed to us is for the build to report, and its parent tells when that changes.
      if (["ENOSPC", "EMFILE"].includes(errnoOf(thrown))) exhaustedAt = folder
      return undefined
    }
  }

  /** Follows each name on the way to `file` as the system resolves it, and gives the real path. */
  const trace = (file: string, links = 0): string => {
    const parent = path.dirname(file)
    if (parent === file || links > mostLinks) return file
    const folder = trace(parent, links)
    const entry = path.join(folder, path.basename(file))
    follow(folder)?.names.add(path.basename(file))
    const target = targetOf(entry)
    return target === undefined ? entry : trace(path.resolve(folder, target), links + 1)
  }

  return {
    path: (file) => {
      if (!traced.has(file)) trace(native(file))
      traced.add(file)
    },
    folder: (reader, folder, matters) => {
      const followed = follow(native(folder))
      followed?.readers.set(reader, matters)
      followed?.covered.add(reader)
    },
    covers: (reader, folder) => folders.get(native(folder))?.covered.has(reader) === true,
    reset: () => {
      for (const { handle } of folders.values()) handle.close()
      folders.clear()
      traced.clear()
    },
    check: Effect.suspend(() =>
      exhaustedAt === undefined
        ? Effect.void
        : Effect.fail(new IoFailed({ file: path.relative(".", exhaustedAt), operation: "watch", code: "WATCHES" }))
    )
  }
}

/**
 * Follows what builds read, with one subscription for each folder. A plain recursive watch would cover all that the copy
 * ignores.
 */
import * as fs from "node:fs"
import * as path from "node:path"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { errnoOf } from "../disk/Disk.ts"
import { tryLstat } from "../disk/tryLstat.ts"
import { assumedReader, type Matters, type Watcher } from "../disk/Watcher.ts"
import { IoFailed } from "../report/Errors.ts"
import { native, upFrom } from "./paths.ts"
import { type Subscribe, subscriptions } from "./subscriptions.ts"

interface Followed {
  readonly close: () => void
  readonly isSource: boolean
  /** Single entries that matter, each with whether it is only assumed to. */
  readonly names: Map<string, boolean>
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

/** `isRename` for an entry that came or went; `isAssumed` for one that commands are only assumed to read. */
export type OnChange = (path: string, isRename: boolean, isAssumed: boolean) => void

const mostLinks = 40

const targetOf = (file: string): string | undefined => {
  try {
    return tryLstat(file)?.isSymbolicLink() === true ? fs.readlinkSync(file) : undefined
  } catch {
    return undefined
  }
}

export const make = (
  onChange: OnChange,
  subscribe: Subscribe = subscriptions(process.platform, fs.watch)
): Effect.Effect<NodeWatcher, never, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.sync(() => makeUnsafe(onChange, subscribe)),
    ({ reset }) => Effect.sync(reset)
  )

const makeUnsafe = (onChange: OnChange, subscribe: Subscribe): NodeWatcher => {
  const folders = new Map<string, Followed>()
  /** For each folder, those in it that are followed or lead to one that is. */
  const inner = new Map<string, Set<string>>()
  /** Paths whose whole way is followed. A change on any way empties it. */
  const traced = new Set<string>()
  let exhaustedAt: string | undefined

  const drop = (top: string) => {
    inner.get(top)?.forEach(drop)
    inner.delete(top)
    inner.get(path.dirname(top))?.delete(top)
    folders.get(top)?.close()
    folders.delete(top)
  }

  const changed = (folder: string, entry: string, isRename: boolean, isAssumed: boolean) => {
    for (const above of upFrom(folder)) folders.get(above)?.covered.clear()
    onChange(entry, isRename, isAssumed)
  }

  const hear = (folder: string, { names, readers }: Followed, event: string, name: string | null) => {
    if (name === null) return changed(folder, folder, false, false)
    const entry = path.join(folder, name)
    const readersBelow = [...(folders.get(entry)?.readers.keys() ?? [])]
    const wasFolder = folders.has(entry)
    // The name may now mean another folder, and a watch stays with the old one.
    if (wasFolder && event === "rename") drop(entry)
    if (names.has(name)) traced.clear()
    const isFile = !wasFolder && (tryLstat(entry)?.isFile() ?? true)
    const interested = [
      ...readersBelow,
      ...[...readers].filter(([, matters]) => matters(name, isFile)).map(([reader]) => reader)
    ]
    // A mere change of times on a folder that is only on the way to something says nothing.
    const isNamed = names.has(name) && !(wasFolder && event === "change" && interested.length === 0)
    if (interested.length > 0 || isNamed)
      changed(
        folder,
        entry,
        event === "rename",
        names.get(name) !== false && interested.every((reader) => reader.startsWith(assumedReader))
      )
  }

  const fail = (folder: string, thrown: unknown) => {
    // A folder that is gone or closed to us is for the build to report, and its parent tells when that changes.
    if (["ENOSPC", "EMFILE"].includes(errnoOf(thrown))) exhaustedAt = folder
  }

  const follow = (folder: string, isSource: boolean): Followed | undefined => {
    const known = folders.get(folder)
    // A folder that was only on the way is subscribed again, since a source's watch may serve the folders below it.
    if (known !== undefined && (known.isSource || !isSource)) return known
    try {
      const onError = (thrown: unknown) => {
        fail(folder, thrown)
        drop(folder)
        traced.clear()
        changed(folder, folder, false, false)
      }
      const close = subscribe(folder, {
        isSource,
        onError,
        onEvent: (event, name) => hear(folder, followed, event, name)
      })
      known?.close()
      const followed: Followed = { names: new Map(), readers: new Map(), covered: new Set(), ...known, close, isSource }
      for (
        let below = folder;
        path.dirname(below) !== below && inner.get(path.dirname(below))?.has(below) !== true;
        below = path.dirname(below)
      ) {
        inner.getOrInsert(path.dirname(below), new Set()).add(below)
      }
      return folders.set(folder, followed).get(folder)
    } catch (thrown) {
      fail(folder, thrown)
      return known
    }
  }

  /** Follows each name on the way to `file` as the system resolves it, and gives the real path. */
  const trace = (file: string, isAssumed: boolean, links = 0): string => {
    const [parent, name] = [path.dirname(file), path.basename(file)]
    if (parent === file || links > mostLinks) return file
    const folder = trace(parent, isAssumed, links)
    const names = follow(folder, false)?.names
    names?.set(name, isAssumed && names.get(name) !== false)
    const target = targetOf(path.join(folder, name))
    return target === undefined ? path.join(folder, name) : trace(path.resolve(folder, target), isAssumed, links + 1)
  }

  return {
    path: (file, reader) => {
      const isAssumed = reader === assumedReader
      if (!traced.has(`${isAssumed} ${file}`)) trace(native(file), isAssumed)
      traced.add(`${isAssumed} ${file}`)
    },
    folder: (reader, folder, matters) => {
      const followed = follow(native(folder), true)
      followed?.readers.set(reader, matters)
      followed?.covered.add(reader)
    },
    covers: (reader, folder) => folders.get(native(folder))?.covered.has(reader) === true,
    reset: () => {
      for (const { close } of folders.values()) close()
      for (const all of [folders, inner, traced]) all.clear()
    },
    check: Effect.suspend(() =>
      exhaustedAt === undefined
        ? Effect.void
        : Effect.fail(new IoFailed({ file: path.relative(".", exhaustedAt), operation: "watch", code: "WATCHES" }))
    )
  }
}

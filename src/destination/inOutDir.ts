/** The outDir, or a part of it, as a destination. Whatever lies there and is not wanted goes: deleted, or set aside. */
import * as Effect from "effect/Effect"
import * as Iterable from "effect/Iterable"
import { marker } from "../disk/OutDir.ts"
import { bare, contains, join, overlap, parentOf } from "../disk/paths.ts"
import * as Permissions from "../disk/Permissions.ts"
import { Run } from "../disk/Run.ts"
import { isLocked, type Stamp } from "../disk/Stamp.ts"
import * as Files from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import * as TreeDiff from "../files/TreeDiff.ts"
import { refuse } from "../report/Failure.ts"
import { type Destination, Syncs } from "./Destination.ts"
import type * as Written from "./Written.ts"

/** All paths are from the outDir. */
export interface Part {
  /** What is looked at. The empty path is all, but for the dot names that no step declares or wrote. */
  readonly only: ReadonlyArray<string>
  /** What other syncs look after. */
  readonly except?: ReadonlyArray<string>
  /** What belongs to the running app. */
  readonly preserve: ReadonlyArray<string>
  /** What may stay although it is not wanted. */
  readonly spares?: (actual: Tree.Folder) => Tree.Folder
  readonly last?: string
}

/** An output that shares its bytes with another file, or whose mode was changed, must be written anew. */
const isTampered = (stamp: Stamp, before: Tree.Node | undefined): boolean =>
  isLocked(stamp) ||
  (stamp.kind === "file" &&
    (stamp.nlink > 1 || (before?.stamp !== undefined && (before.stamp.mode & 0o7777) !== (stamp.mode & 0o7777))))

/** Tells which paths belong to `part`. `dotPaths` are those that builds have written under a dot name. */
export const coverage =
  ({ except = [], only, preserve }: Part, dotPaths: ReadonlyArray<string>) =>
  (path: string): boolean => {
    if (
      contains(marker, path) ||
      except.some((other) => contains(other, path)) ||
      preserve.some((other) => contains(other, path))
    ) {
      return false
    }
    if (!path.startsWith(".")) return only.some((own) => overlap(own, path))
    return only.some((own) => (own === "" ? dotPaths.some((written) => contains(path, written)) : overlap(own, path)))
  }

/** An empty folder at a preserved path is no conflict: the running app may expect it to be there. */
const withoutPreserved = Effect.fnUntraced(function* (files: Files.Files, preserve: ReadonlyArray<string>) {
  const emptyFolders = preserve.filter((path) => {
    const node = Tree.at(files.tree, path)
    return node !== undefined && Tree.leafCount(node) === 0
  })
  const rest = Files.without(files, emptyFolders)
  if (preserve.length > 0) yield* refuse(Files.merge([rest, Files.reserved("`preserve`", preserve)]).conflicts)
  return { rest, emptyFolders }
})

export const inOutDir = Effect.fnUntraced(function* (given: Part): Effect.fn.Return<Destination, never, Run | Syncs> {
  const { isExclusive, outDir, platform } = yield* Run
  const { written } = yield* Syncs
  const { disk } = platform
  const part = { ...given, only: given.only.map(bare), except: (given.except ?? []).map(bare) }
  const { except, only, preserve, spares } = part
  const covering = Effect.map(only.includes("") ? written.dotPaths : Effect.succeed([]), (dotPaths) =>
    coverage(part, dotPaths)
  )

  return {
    folder: outDir,
    key: [only, except, preserve],
    rules: Effect.map(covering, (admits) => ({
      admits,
      rejects: (_path, stamp, before) => isTampered(stamp, before),
      unlimited: true
    })),
    recordId: written.id,
    ownsFolders: true,
    ignoresCase: Effect.map(platform.stat(join(outDir, marker.toUpperCase())), (stamp) => stamp !== undefined),
    last: part.last,
    compare: Effect.fnUntraced(function* (wanted, actual, isRecorded) {
      const { emptyFolders, rest: files } = yield* withoutPreserved(wanted, preserve)
      const covers = yield* covering
      let writes = TreeDiff.missing(files.tree, actual)
      let removals = TreeDiff.strays(actual, files.tree)
      if (removals.length > 0) {
        const staying = [files.tree, TreeDiff.pick(actual, [...except, ...preserve]), spares?.(actual) ?? Tree.empty]
        removals = TreeDiff.strays(actual, TreeDiff.unionAll(staying))
      }
      // An entry whose name is not UTF-8 cannot be named to the system. Its folder is replaced whole, where there is one.
      for (const path of removals.filter((stray) => stray.includes("\uFFFD"))) {
        if ((yield* platform.stat(join(outDir, path))) !== undefined) continue
        const holder = Tree.at(files.tree, parentOf(path))
        if (parentOf(path) === "") return yield* platform.describe(join(outDir, path), "remove", "ENOENT")
        removals.push(parentOf(path))
        writes = writes.filter(([other]) => !contains(parentOf(path), other))
        if (holder !== undefined) writes.push([parentOf(path), holder])
      }

      // A stale line for a dot name would make a later file of the user's, such as .nojekyll, look like a build's.
      let shouldShorten = removals.some((path) => path.startsWith("."))
      return {
        files,
        writes,
        removals,
        eraser: { covers, wasWritten: written.has },
        before: Effect.gen(function* () {
          const adopted: Array<Written.Entry> = []
          if (!isRecorded && actual.count > 0) {
            // A file that is already right counts as written, as in an outDir from before there was a record.
            for (const entry of Tree.files(
              Tree.without(
                files.tree,
                writes.map(([path]) => path)
              )
            )) {
              if (!(yield* written.has(entry[0], entry[1].digest))) adopted.push(entry)
            }
          }
          const entries = writes.values().flatMap(([path, node]) => Tree.eachFileAt(path, node))
          if (yield* written.add(Iterable.appendAll(entries, adopted))) shouldShorten = true
          for (const [path, { withheld }] of TreeDiff.withOtherMode(files.tree, actual)) {
            yield* disk.setMode(join(outDir, path), Permissions.folderMode(withheld, platform.umask))
          }
        }),
        after: Effect.gen(function* () {
          for (const path of emptyFolders) yield* Effect.ignore(disk.makeFolders([join(outDir, path)]))
          if (!shouldShorten || !(isExclusive || removals.some((path) => path.startsWith(".")))) return
          const spared = spares?.(actual) ?? Tree.empty
          yield* written.replace((path) => covers(path) && Tree.at(spared, path) === undefined, Tree.files(files.tree))
        })
      }
    })
  }
})

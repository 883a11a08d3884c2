/** Moves staged files into a destination, and removes what has to go. No file is ever seen half written. */
import * as Effect from "effect/Effect"
import { isFailure } from "../disk/Disk.ts"
import { ancestry, contains, fold, join, parentOf } from "../disk/paths.ts"
import * as Permissions from "../disk/Permissions.ts"
import { Run } from "../disk/Run.ts"
import { isLocked, type Stamp } from "../disk/Stamp.ts"
import type { Copy } from "../files/Stage.ts"
import * as Tree from "../files/Tree.ts"
import type { IoFailed } from "../report/Errors.ts"
import { erase, type Eraser, isOutput } from "./Eraser.ts"

export interface Tally {
  written: number
  removed: number
}

export interface Landing {
  readonly eraser: Eraser
  /** The destination as it was read. It is kept up to date as files land. */
  readonly draft: Tree.Draft
  readonly tally: Tally
  /** False where the folders are the user's, so that their modes and all else in them stay. */
  readonly ownsFolders: boolean
  readonly ignoresCase: boolean
  /** A file that lands after all others. */
  readonly last: string | undefined
}

const mostStampsAtOnce = 1000

/** Gives `node` the stamps of its staged copy, which come in the order of `Tree.descendants`. */
const restamp = (node: Tree.Node, stamps: Iterator<Stamp, undefined>): Tree.Node => {
  const stamp = stamps.next().value
  if (node.kind !== "folder") return { ...node, stamp }
  const entries = new Map<string, Tree.Node>()
  node.entries.forEach((inner, name) => entries.set(name, restamp(inner, stamps)))
  return Tree.folder(entries, { stamp, withheld: node.withheld, digest: node.digest, count: node.count })
}

/** Nobody else could reach the staged files until now, so their stamps prove what was written. */
const stamped = Effect.fnUntraced(function* (
  node: Tree.Node,
  staged: string
): Effect.fn.Return<Tree.Node, IoFailed, Run> {
  const { describe, disk } = (yield* Run).platform
  const isLarge = node.kind === "folder" && node.count > mostStampsAtOnce
  const paths = [
    staged,
    ...(node.kind === "folder" && !isLarge ? Tree.descendants(node, staged).map(([path]) => path) : [])
  ]
  const stamps: Array<Stamp> = []
  for (const stamp of yield* disk.stat(paths)) {
    if (stamp === undefined || isFailure(stamp))
      return yield* stamp ?? describe(paths[stamps.length]!, "stage", "ENOENT")
    stamps.push(stamp)
  }
  if (!isLarge) return restamp(node, stamps.values())
  const entries = new Map<string, Tree.Node>()
  for (const [name, inner] of node.entries) entries.set(name, yield* stamped(inner, join(staged, name)))
  return Tree.folder(entries, { stamp: stamps[0], withheld: node.withheld, digest: node.digest, count: node.count })
})

const inOrder = (copies: ReadonlyArray<Copy>, last: string | undefined): Array<Copy> => {
  const holdsLast = ({ path }: Copy) => last !== undefined && contains(path, last)
  return [...copies.filter((copy) => !holdsLast(copy)), ...copies.filter(holdsLast)]
}

/** Writes first and removals last, so that a crash leaves too much rather than too little. */
export const land = Effect.fnUntraced(function* (
  { draft, eraser, ignoresCase, last, ownsFolders, tally }: Landing,
  copies: ReadonlyArray<Copy>,
  removals: ReadonlyArray<string>
): Effect.fn.Return<void, IoFailed, Run> {
  const { platform } = yield* Run
  const { disk } = platform
  const before = draft.tree
  const strays = new Set(removals)

  const remove = Effect.fnUntraced(function* (path: string) {
    const count = yield* erase(eraser, path, Tree.at(before, path))
    tally.removed += count
    if (Tree.at(draft.tree, path) !== undefined) draft.set(path, undefined)
    strays.delete(path)
  })

  const put = Effect.fnUntraced(function* ({ node, path, to: staged }: Copy): Effect.fn.Return<void, IoFailed, Run> {
    const entry = join(eraser.folder, path)
    const occupant = yield* platform.stat(entry)
    if (occupant?.kind === "folder" && node.kind === "folder") {
      // The reading did not know this folder, or could not enter it.
      if (ownsFolders && (isLocked(occupant) || node.withheld !== 0)) {
        yield* disk.setMode(entry, Permissions.folderMode(node.withheld, platform.umask))
      }
      for (const name of ownsFolders ? yield* disk.list(entry) : []) {
        if (!node.entries.has(name) && eraser.covers(join(path, name))) strays.add(join(path, name))
      }
      const inner = [...node.entries].map(([name, child]) => ({
        path: join(path, name),
        node: child,
        to: join(staged, name)
      }))
      return yield* Effect.forEach(inOrder(inner, last), put, { discard: true })
    }
    // A rename replaces a file in one step, but nothing else.
    if (occupant !== undefined && (occupant.kind === "folder" || node.kind === "folder")) yield* remove(path)
    else if (occupant !== undefined && !(yield* isOutput(eraser, path, occupant, Tree.at(before, path)))) {
      yield* eraser.onForeign(path, occupant)
    }
    const landed = yield* stamped(node, staged)
    yield* disk.rename(staged, entry)
    tally.written += Tree.leafCount(node)
    draft.set(path, landed)
  })

  // A stray that lies where a new entry goes cannot wait. On some disks, that is so for one that is spelt in another case.
  const placeOf = (path: string) => (ignoresCase ? fold(path) : path)
  const taken = new Set(removals.length === 0 ? [] : copies.map(({ path }) => placeOf(path)))
  for (const path of removals) {
    const way = ancestry(path, parentOf)
    const depth = way.findIndex((above) => taken.has(placeOf(above)))
    if (depth === -1) continue
    yield* remove(path)
    for (const folder of way.slice(1, depth + 1)) yield* disk.removeEmptyFolder(join(eraser.folder, folder))
  }
  for (const copy of inOrder(copies, last)) yield* put(copy)
  for (const path of strays) yield* remove(path)
})

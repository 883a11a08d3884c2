/** Writes files into a private folder, from which `Target` can move them into the outDir whole. */
import * as Effect from "effect/Effect"
import type { IoFailed } from "../report/Errors.ts"
import { smallFileBytes } from "./Contents.ts"
import { join } from "./paths.ts"
import * as Tree from "./Tree.ts"
import { Workspace } from "./Workspace.ts"

/** A tree that belongs in the outDir. */
export interface Mount {
  /** Its name in reports. */
  readonly owner: string
  /** The folder that holds its files. */
  readonly from: string
  /** Its place in the outDir; empty for the outDir itself. */
  readonly at: string
  readonly tree: Tree.Folder
}

/** A file or a whole folder, waiting at `staged` to become `path` in the outDir. */
export interface Write {
  readonly path: string
  readonly staged: string
  readonly node: Tree.Node
}

/** The mount as a tree from the outDir. */
export const placed = ({ at, tree }: Mount): Tree.Folder => (at === "" ? tree : Tree.put(Tree.empty, at, tree))

interface Copy {
  readonly path: string
  readonly to: string
  readonly file: Tree.File
}

/** Splits the copies into runs whose bytes fit in memory together. */
const batchesOf = (copies: ReadonlyArray<Copy>): Array<Array<Copy>> => {
  const batches: Array<Array<Copy>> = []
  let bytes = Infinity
  for (const copy of copies) {
    if (bytes > 4 * smallFileBytes) {
      batches.push([])
      bytes = 0
    }
    batches.at(-1)!.push(copy)
    bytes += copy.file.size + 1024
  }
  return batches
}

/** Stages `entries` of a mount, which are given by their paths in the outDir. A read-only run only plans. */
export const stage = Effect.fnUntraced(function* (
  mount: Mount,
  entries: ReadonlyArray<readonly [string, Tree.Node]>
): Effect.fn.Return<Array<Write>, IoFailed, Workspace> {
  const { contents, platform, readOnly, scratch } = yield* Workspace
  if (readOnly) return entries.map(([path, node]) => ({ path, node, staged: "" }))

  const writes: Array<Write> = []
  const folders: Array<string> = []
  const small: Array<Copy> = []
  const large: Array<Copy> = []
  const plan = (path: string, to: string, node: Tree.Node) => {
    if (node.kind === "file") {
      const copy = { path: join(mount.from, path.slice(mount.at === "" ? 0 : mount.at.length + 1)), to, file: node }
      ;(node.size <= smallFileBytes ? small : large).push(copy)
    } else if (node.kind === "folder") {
      folders.push(to)
      node.entries.forEach((inner, name) => plan(join(path, name), join(to, name), inner))
    }
  }
  for (const [path, node] of entries) {
    const staged = yield* scratch
    writes.push({ path, node, staged })
    plan(path, staged, node)
  }

  yield* platform.disk.makeFolders(folders)
  for (const batch of batchesOf(small)) {
    const read = yield* contents.read(batch)
    yield* platform.disk.create(
      batch.map(({ file, to }, index) => ({ path: to, content: read[index]!, executable: file.executable }))
    )
  }
  yield* Effect.forEach(large, ({ file, path, to }) => contents.copy(path, file, to), { concurrency: 2, discard: true })
  return writes
})

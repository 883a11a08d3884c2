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

/** Folders with their parents first, and files whose bytes fit in memory together. */
interface Batch {
  readonly folders: Array<string>
  readonly small: Array<Copy>
  readonly large: Array<Copy>
}

const batchBytes = 2 * smallFileBytes

/** Lazily, so that a large tree is never held as a list. */
function* batchesOf({ at, from }: Mount, writes: ReadonlyArray<Write>): Generator<Batch> {
  const pending = writes.toReversed()
  while (pending.length > 0) {
    const batch: Batch = { folders: [], small: [], large: [] }
    for (let bytes = 0; bytes < batchBytes && pending.length > 0; bytes += 1024) {
      const { node, path, staged } = pending.pop()!
      if (node.kind === "folder") {
        batch.folders.push(staged)
        node.entries.forEach((inner, name) =>
          pending.push({ path: join(path, name), staged: join(staged, name), node: inner })
        )
      } else if (node.kind === "file") {
        const isSmall = node.size <= smallFileBytes
        batch[isSmall ? "small" : "large"].push({
          path: join(from, path.slice(at === "" ? 0 : at.length + 1)),
          to: staged,
          file: node
        })
        if (isSmall) bytes += node.size
      }
    }
    yield batch
  }
}

/** Stages `entries` of a mount, which are given by their paths in the outDir. A read-only run only plans. */
export const stage = Effect.fnUntraced(function* (
  mount: Mount,
  entries: ReadonlyArray<readonly [string, Tree.Node]>
): Effect.fn.Return<Array<Write>, IoFailed, Workspace> {
  const { contents, platform, readOnly, scratch } = yield* Workspace
  if (readOnly) return entries.map(([path, node]) => ({ path, node, staged: "" }))

  const writes: Array<Write> = []
  for (const [path, node] of entries) writes.push({ path, node, staged: yield* scratch })
  for (const { folders, large, small } of batchesOf(mount, writes)) {
    yield* platform.disk.makeFolders(folders)
    yield* platform.disk.create(
      yield* contents.read(small, (content, { file, to }) => ({ path: to, content, executable: file.executable }))
    )
    yield* Effect.forEach(large, ({ file, path, to }) => contents.copy(path, file, to), {
      concurrency: 2,
      discard: true
    })
  }
  return writes
})

/** Writes Files into a private folder: for a step to read, or for a Destination to move into place whole. */
import * as Effect from "effect/Effect"
import type { Disk } from "../disk/Disk.ts"
import { join } from "../disk/paths.ts"
import * as Permissions from "../disk/Permissions.ts"
import { Run } from "../disk/Run.ts"
import type { IoFailed } from "../report/Errors.ts"
import { Contents, type Entry } from "./Contents.ts"
import type { Files } from "./Files.ts"
import type * as Tree from "./Tree.ts"
import { smallFileBytes } from "./Walk.ts"

/** The file or whole folder at `path` in some Files, and the new absolute path of its copy. */
export interface Copy {
  readonly path: string
  readonly node: Tree.Node
  readonly to: string
}

/** Folders with their parents first, and files whose bytes fit in memory together. */
interface Batch {
  readonly folders: Array<{ readonly to: string; readonly withheld: number }>
  readonly small: Array<Entry & { readonly to: string }>
  readonly large: Array<Entry & { readonly to: string }>
}

const batchBytes = 4 * smallFileBytes

/** Lazily, so that a large tree is never held as a list. */
function* batchesOf(copies: ReadonlyArray<Copy>): Generator<Batch> {
  const pending = copies.toReversed()
  while (pending.length > 0) {
    const batch: Batch = { folders: [], small: [], large: [] }
    for (let bytes = 0; bytes < batchBytes && pending.length > 0; bytes += 1024) {
      const { node, path, to } = pending.pop()!
      if (node.kind === "folder") {
        batch.folders.push({ to, withheld: node.withheld })
        node.entries.forEach((inner, name) => pending.push({ path: join(path, name), to: join(to, name), node: inner }))
      } else if (node.kind === "file") {
        const isSmall = node.size <= smallFileBytes
        batch[isSmall ? "small" : "large"].push({ path, to, file: node })
        if (isSmall) bytes += node.size
      }
    }
    yield batch
  }
}

export const write = Effect.fnUntraced(function* (
  files: Files,
  copies: ReadonlyArray<Copy>,
  through?: Disk
): Effect.fn.Return<void, IoFailed, Run | Contents> {
  const { platform } = yield* Run
  const contents = yield* Contents
  const disk = through ?? platform.disk
  for (const { folders, large, small } of batchesOf(copies)) {
    yield* disk.makeFolders(
      folders.map(({ to }) => to),
      { areNew: true }
    )
    for (const { to, withheld } of folders) {
      if (withheld !== 0) yield* disk.setMode(to, Permissions.folderMode(withheld, platform.umask))
    }
    yield* disk.create(
      yield* contents.read(files, small, (content, { file, to }) => ({
        path: to,
        content,
        mode: Permissions.toMode(file)
      }))
    )
    if (large.length === 0) continue
    yield* Effect.forEach(large, (entry) => contents.copy(files, entry, entry.to, disk), {
      concurrency: 2,
      discard: true
    })
  }
})

/** What a walk takes in, leaves out and refuses. */
import type { BuildError } from "../report/Errors.ts"
import { join } from "./paths.ts"
import type * as Stamp from "./Stamp.ts"
import type * as Tree from "./Tree.ts"
import type { Matters } from "./Watcher.ts"

export const limits = { depth: 64, entries: 1_000_000, links: 100_000 } as const

/** Paths are relative to the folder that is walked; `file` is an entry's name in reports. */
export interface Rules {
  /** Asked before an entry is looked at. */
  readonly admits?: (path: string) => boolean
  /** Asked again of an entry that turns out to be a file, or a folder. */
  readonly admitsFile?: (path: string) => boolean
  readonly admitsFolder?: (path: string) => boolean
  /** True for a link that is followed even to a folder above it, since only named paths are sought behind it. */
  readonly isSpeltOut?: (path: string) => boolean
  /** True if the answers depend on more than the entry's own name. */
  readonly dependsOnPath?: boolean
  /** Links are followed only where this is given. It vets each real path that is reached through one. */
  readonly vetTarget?: (real: string, file: string) => BuildError | undefined
  /** May reject an entry before it is read. `true` rejects it without a fault. */
  readonly rejects?: (path: string, stamp: Stamp.Stamp, before: Tree.Node | undefined) => BuildError | boolean
  /** Only an outDir is exempt, since it holds several sources. */
  readonly unlimited?: boolean
}

/** Which entries of `folder` a watcher should care about. It keeps the function, so this holds on to nothing else. */
export const mattersIn =
  (rules: Rules, folder: string): Matters =>
  (name, isFile) =>
    rules.admits?.(join(folder, name)) !== false && !(isFile && rules.admitsFile?.(join(folder, name)) === false)

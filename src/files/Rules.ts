/** What a walk takes in, leaves out and refuses. */
import type * as Effect from "effect/Effect"
import type { BuildError } from "../report/Errors.ts"
import { join } from "../disk/paths.ts"
import type * as Stamp from "../disk/Stamp.ts"
import type * as Tree from "./Tree.ts"
import type { Matters } from "../disk/Watcher.ts"

export const limits = { depth: 64, entries: 1_000_000, links: 100_000 } as const

/** A folder that a walk is about to read. */
export interface Entered {
  readonly path: string
  readonly real: string
  readonly isLink: boolean
  /** All of its names, or only those that were taken in last time if it has not changed and had no `mark`. */
  readonly names: ReadonlyArray<string>
}

/** Rules for the entries of one folder that depend on what this folder, or one above it, holds. */
export interface Filter {
  /** True for an entry that is left out and reported. A link is asked about before it is followed, and as what it leads to. */
  readonly ignores: (name: string, kind: Stamp.Stamp["kind"]) => boolean
  /** Gives the filter for a folder within, or leaves that out: reported if `ignored`, in silence if `unwanted`. */
  readonly enter: (folder: Entered) => Effect.Effect<Filter | "ignored" | "unwanted">
  /** Stands for what this folder adds to the rules. When that changes, every folder below is listed again. */
  readonly mark?: string | undefined
  /** True if the mark can change while the folder's stamp holds, so that it is entered in every walk. */
  readonly isVolatile?: boolean
  /** Names that the walk leaves out, but whose coming or changing alters the rules. */
  readonly heeds?: (name: string) => boolean
}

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
  /** Asked once for each link that is followed, after `vetTarget`. */
  readonly vetLink?: (real: string, target: Stamp.Stamp, file: string) => Effect.Effect<BuildError | undefined>
  /** Takes a link for a file that holds the link's own text, as git does. */
  readonly linksAsText?: boolean
  /** For the folder above the one that is walked. */
  readonly filter?: Filter
  /** May reject an entry before it is read. `true` rejects it without a fault. */
  readonly rejects?: (path: string, stamp: Stamp.Stamp, before: Tree.Node | undefined) => BuildError | boolean
  /** Only an outDir is exempt, since it holds several sources. */
  readonly unlimited?: boolean
}

/**
 * Which entries of `folder` a watcher should care about. The watcher keeps this closure for a long time. It is made
 * outside the walk so that it does not keep the trees alive.
 */
export const mattersIn =
  (rules: Rules, folder: string, filter: Filter | undefined): Matters =>
  (name, isFile) =>
    filter?.heeds?.(name) === true ||
    (rules.admits?.(join(folder, name)) !== false &&
      !(isFile && rules.admitsFile?.(join(folder, name)) === false) &&
      filter?.ignores(name, isFile ? "file" : "folder") !== true)

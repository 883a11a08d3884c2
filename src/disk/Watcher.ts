import * as Context from "effect/Context"

export type Matters = (name: string, isFile: boolean) => boolean

/**
 * Hears of everything that a build reads, just before it is read, so that `watch` follows exactly those entries and
 * misses no change in between. All paths are absolute.
 */
export interface Watcher {
  /** An entry that need not exist yet, nor the folders above it. */
  readonly path: (path: string, reader?: string) => void
  /** The entries of a real folder that `matters` accepts, for the reader called `reader`. */
  readonly folder: (reader: string, folder: string, matters: Matters) => void
  /** Whether `folder` was announced by `reader`, and is still followed with all below it. */
  readonly covers: (reader: string, folder: string) => boolean
}

export const Watcher: Context.Reference<Watcher> = Context.Reference<Watcher>("bxagents/disk/Watcher", {
  defaultValue: () => none
})

export const none: Watcher = { path: () => {}, folder: () => {}, covers: () => true }

/** The reader of files that commands are only assumed to read. Steps often write such files, which starts no build. */
export const assumedReader: string = "\0assumed"

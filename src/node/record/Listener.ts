/** Who hears of what the running code does. Node's wrapped functions ask here. */
import { AsyncLocalStorage } from "node:async_hooks"

/** A `module` is a file that is loaded as code, and so counts wherever it lies. */
export type PathKind = "file" | "probe" | "listing" | "module"

/** All paths are absolute. */
export interface Listener {
  readonly reads: (kind: PathKind, path: string) => void
  /** With `isPrefix`, all paths that start with `path`. */
  readonly writes: (path: string, isPrefix: boolean) => void
  readonly readsVariable: (name: string, value: string | undefined) => void
  readonly setsVariable: (name: string, before: string | undefined) => void
  /** It asks which variables start with `prefix`. */
  readonly readsPrefix: (prefix: string) => void
  readonly lists: (name: string) => boolean
  /** Variables that exist only for this code. */
  readonly extraVariables: Readonly<Record<string, string>>
  /** It starts a process with these words, or without any a worker or a native addon. */
  readonly goesOutOfSight: (line: string, folder: string) => void
  /** The same for a process that it waits for. `run` runs that, and gives what it printed. */
  readonly waitsFor: (line: string, folder: string, run: () => string) => void
  readonly mask: (text: string) => string
  /** False once the code has ended. Whatever it left behind is no longer heard. */
  isOpen: boolean
}

export const storage: AsyncLocalStorage<Listener | undefined> = new AsyncLocalStorage()

let isBusy = false

export const current = (): Listener | undefined => {
  const listener = isBusy ? undefined : storage.getStore()
  return listener?.isOpen === true ? listener : undefined
}

/** For the recorder's own reads. */
export const unheard = <A>(read: () => A): A => {
  const wasBusy = isBusy
  isBusy = true
  try {
    return read()
  } finally {
    isBusy = wasBusy
  }
}

/** Runs `tell` if someone listens. */
export const notify = (tell: (listener: Listener) => void): void => {
  const listener = current()
  if (listener !== undefined) unheard(() => tell(listener))
}

/** What a module read while it loaded. It is taken before the root is known, so its paths are absolute. */
import * as path from "node:path"
import * as Digest from "../../disk/Digest.ts"
import type { Watcher } from "../../disk/Watcher.ts"
import { isInstalled, slashed } from "../paths.ts"
import type { Listener, PathKind } from "./Listener.ts"
import * as Observe from "./observe.ts"

export interface PathRead {
  readonly kind: PathKind
  readonly file: string
  /** A digest, a kind of entry, or a folder's names as JSON. */
  readonly seen: string
}

export interface Transcript {
  readonly paths: Map<string, PathRead>
  readonly variables: Map<string, string | undefined>
  /** The variables that it set, each with the value that it had before. */
  readonly set: Map<string, string | undefined>
  /** Digests of what the processes that it waited for have printed. */
  readonly printed: Array<Digest.Digest>
  /** The lines of its other processes, and an empty one for a worker or an addon. */
  readonly outOfSight: Array<string>
}

const look = (kind: PathKind, file: string, watcher: Watcher): string => {
  if (isInstalled(file)) return ""
  watcher.path(slashed(file))
  if (kind !== "listing") return kind === "probe" ? Observe.probe(file) : Observe.digestOfFile(file)
  // Builds make dot names such as the outDir, and must not start each other.
  watcher.folder(
    "the config",
    slashed(Observe.realPathOf(file) ?? file),
    (name) => name !== ".git" && Observe.statOf(path.join(file, name, ".bxagents")) === undefined
  )
  return JSON.stringify(Observe.listing(file) ?? null)
}

/** Tells which paths some code has written, and so does not depend on. */
export const ownPaths = (): { readonly add: Listener["writes"]; readonly has: (file: string) => boolean } => {
  const [files, prefixes] = [new Set<string>(), new Set<string>()]
  return {
    add: (file, isPrefix) =>
      void (isPrefix
        ? ![...prefixes].some((prefix) => file.startsWith(prefix)) && prefixes.add(file)
        : files.add(file)),
    has: (file) => files.has(file) || [...prefixes].some((prefix) => file.startsWith(prefix))
  }
}

export const start = (watcher: Watcher): { readonly transcript: Transcript; readonly listener: Listener } => {
  const transcript: Transcript = { paths: new Map(), variables: new Map(), set: new Map(), printed: [], outOfSight: [] }
  const { paths, set, variables } = transcript
  const own = ownPaths()
  const listener: Listener = {
    isOpen: true,
    extraVariables: {},
    mask: (text) => text,
    lists: () => true,
    readsPrefix: () => {},
    reads: (kind, file) =>
      void (
        paths.has(kind + file) ||
        own.has(file) ||
        paths.set(kind + file, { kind, file, seen: look(kind, file, watcher) })
      ),
    writes: own.add,
    readsVariable: (name, value) => void (variables.has(name) || set.has(name) || variables.set(name, value)),
    setsVariable: (name, before) => void (set.has(name) || set.set(name, before)),
    goesOutOfSight: (line) => void transcript.outOfSight.push(line),
    // All that the config learns from such a process, as from `git rev-parse HEAD`, is what it prints.
    waitsFor: (_line, _folder, run) => {
      const at = transcript.printed.push("failed") - 1
      listener.isOpen = false
      try {
        transcript.printed[at] = Digest.of(run())
      } finally {
        listener.isOpen = true
      }
    }
  }
  return { transcript, listener }
}

/** Whether the module would read the same if it were loaded now. */
export const holds = ({ outOfSight, paths, printed, set, variables }: Transcript, watcher: Watcher): boolean =>
  printed.length === 0 &&
  outOfSight.every((line) => line === "") &&
  [...variables].every(([name, value]) => set.has(name) || process.env[name] === value) &&
  [...paths.values()].every(({ file, kind, seen }) => look(kind, file, watcher) === seen)

/** Tells `listener` of all in a transcript, for code that gets a module which is loaded already. */
export const replay = ({ outOfSight, paths, printed, variables }: Transcript, listener: Listener): void => {
  for (const { file, kind } of paths.values()) listener.reads(kind, file)
  variables.forEach((value, name) => listener.readsVariable(name, value))
  if (printed.length + outOfSight.length > 0) listener.goesOutOfSight(outOfSight.join("\n"), process.cwd())
}

/**
 * What a step turned out to read, beyond what it declares. To the engine these are only more facts: a name, such as
 * `file rules.json` or `variable API_URL`, and a digest that a `Recorder` can take again.
 */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Digest } from "../disk/Digest.ts"
import type { Watcher } from "../disk/Watcher.ts"
import type { LooseFiles } from "./LooseFiles.ts"

/** Digests by name. Pairs, because any text can name a file. */
export type Digests = ReadonlyArray<readonly [name: string, digest: Digest]>

/** Starts the name of a read that was not seen but assumed. */
export const assumed: string = "assumed "

export const looseFiles: string = `${assumed}loose files`

/** The digest of what is not there. */
export const absent: Digest = ""

/** Filled in while code runs. */
export interface Notes {
  readonly reads: Map<string, Digest>
  /** The values of the variables among the reads. They are masked in the step's output, and never stored. */
  readonly values: Map<string, string>
  /** True once the code has started a process or a worker, or used a native addon, whose reads nobody sees. */
  isOpaque: boolean
}

export const emptyNotes = (): Notes => ({ reads: new Map(), values: new Map(), isOpaque: false })

/** What to note of one piece of code, and how to treat it meanwhile. */
export interface Focus {
  readonly notes: Notes
  /** False for code that is never skipped, of which only the secrets matter. */
  readonly isSkippable: boolean
  /** True if nothing is to be assumed. */
  readonly isExact: boolean
  /** Takes a path from the root. */
  readonly isDeclaredFile: (path: string) => boolean
  readonly countsVariable: (name: string) => boolean
  /** Which variables the code finds when it lists them. */
  readonly listsVariable: (name: string) => boolean
  readonly mask: (text: string) => string
}

export interface Recorder {
  /** What the config read while it loaded. */
  readonly loaded: Notes
  readonly observe: (name: string) => Digest
  /** Keeps Node's functions wrapped until the scope closes. */
  readonly install: Effect.Effect<void, never, Scope.Scope>
  readonly record: <A, E, R>(focus: Focus, effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E, R>
  /** Notes what a process that is started with these words is assumed to read, apart from the loose files. */
  readonly assume: (focus: Focus, line: string) => void
}

/** The project that a recorder is made for. All paths are real. */
export interface Surroundings {
  readonly root: string
  readonly workspace: string
  readonly ownFolders: ReadonlyArray<string>
  readonly searchPath: ReadonlyArray<string>
  readonly heldLocks: string
  readonly watcher: Watcher
  /** Digests by file, each behind the stamp that it holds for. The state keeps them. */
  readonly known: {
    readonly get: (file: string) => string | undefined
    readonly set: (file: string, entry: string) => void
  }
}

/** A read as a reason names it. */
export const inWords = (name: string): string => {
  const [, kind, subject = ""] = /^(?:assumed )?(\w+) (.*)$/s.exec(name) ?? []
  if (kind === "variable") return `$${subject}`
  if (kind === "file" || kind === "probe" || kind === "module") return subject
  if (kind === "listing") return `the listing of ${subject || "."}/`
  return kind === "package" ? `the package ${subject.replace(/^.*node_modules\//, "")}` : `the ${kind} ${subject}`
}

/** The present digests of reads, each taken once. */
export interface Observer {
  readonly observe: (names: ReadonlyArray<string>) => Effect.Effect<Digests>
  readonly changes: (reads: Digests) => Effect.Effect<{ readonly words: ReadonlyArray<string>; readonly hint: string }>
}

const exactHint = " (assumed to be read; `exact: true` turns that off)"

export const observer = (recorder: Recorder | undefined, loose: LooseFiles): Observer => {
  const seen = new Map<string, Digest>()
  const digestOf = (name: string) => seen.getOrInsertComputed(name, () => recorder?.observe(name) ?? "unknown")
  const observe = (names: ReadonlyArray<string>) =>
    Effect.map(
      names.includes(looseFiles) ? Effect.map(loose.digest, (digest) => seen.set(looseFiles, digest)) : Effect.void,
      () => names.map((name) => [name, digestOf(name)] as const)
    )
  return {
    observe,
    changes: (reads) =>
      Effect.map(observe(reads.map(([name]) => name)), (now) => {
        const changed = now.filter(([, digest], at) => digest !== reads[at]![1]).map(([name]) => name)
        const words = changed.flatMap((name) => (name === looseFiles ? loose.changes() : `${inWords(name)} changed`))
        return { words: [...new Set(words)], hint: changed.some((name) => name.startsWith(assumed)) ? exactHint : "" }
      })
  }
}

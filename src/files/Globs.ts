/** Glob patterns as questions that a walk can ask of each path, so that it enters no folder in vain. */
import * as Effect from "effect/Effect"
import { join } from "../disk/paths.ts"
import type { Filter } from "./Rules.ts"

export interface Globs {
  /** Whether a pattern matches the file `path`, or names a folder above it: by spelling it out, or by ending in `/`. */
  readonly matches: (path: string) => boolean
  readonly matchesFolder: (path: string) => boolean
  /** Whether something below the folder `path` could match. */
  readonly leadsTo: (path: string) => boolean
  /**
   * Tells the patterns what a folder holds, before they are asked about its entries: a segment such as `[id]` means the
   * entry of exactly that name where there is one. Gives the names that matter in this way.
   */
  readonly notice: (folder: string, names: ReadonlyArray<string>) => ReadonlyArray<string>
}

/** Without a leading `./`. */
export const tidy = (pattern: string): string => pattern.replace(/^(!?)(\.(\/+|$))+/, "$1")

export const isNegative = (pattern: string): boolean => pattern.startsWith("!") && !pattern.startsWith("!(")

export const hasWildcards = (pattern: string): boolean => /[*?[{]|[+@!]\(/.test(pattern)

const nothing: Globs = { matches: () => false, matchesFolder: () => false, leadsTo: () => false, notice: () => [] }

/** A leading `!` takes matches away, and the last pattern that matches decides. `dot` lets wildcards match dot names. */
export const compile = (patterns: ReadonlyArray<string>, options: { readonly dot: boolean }): Effect.Effect<Globs> =>
  patterns.length === 0
    ? Effect.succeed(nothing)
    : Effect.map(
        Effect.promise(() => import("./globMatcher.ts")),
        ({ make }) =>
          make(
            patterns.map((pattern) => ({ isNegative: isNegative(tidy(pattern)), text: tidy(pattern) })),
            options.dot
          )
      )

const isBracketed = (name: string) => name.includes("[")

/** The mark of a folder for a walk's filter, once each of `all` has noticed it. Their paths start at `base`. */
export const markOf = (all: ReadonlyArray<Globs>, path: string, names: ReadonlyArray<string>, base = ""): string =>
  names.some(isBracketed) ? all.flatMap((globs) => globs.notice(join(base, path), names)).join("/") : ""

/** A walk's filter that only lets `all` notice each folder. */
export const noticing = (all: ReadonlyArray<Globs>, mark?: string): Filter => ({
  mark,
  ignores: () => false,
  heeds: isBracketed,
  enter: ({ names, path }) => Effect.succeed(noticing(all, markOf(all, path, names) || undefined))
})

/** Glob patterns as questions that a walk can ask of each path, so that it enters no folder in vain. */
import * as Effect from "effect/Effect"
import { bare, contains } from "./paths.ts"

export interface Globs {
  /** Whether a pattern matches `path`, or names a folder above it: by spelling it out, or by ending in `/`. */
  readonly matches: (path: string) => boolean
  /** The same for a path that is known to be a folder, which a pattern that ends in `/` can match itself. */
  readonly matchesFolder: (path: string) => boolean
  /** Whether something below the folder `path` could match. */
  readonly leadsTo: (path: string) => boolean
}

/** Without a leading `./`. */
export const tidy = (pattern: string): string => pattern.replace(/^(!?)(\.(\/+|$))+/, "$1")

const nothing: Globs = { matches: () => false, matchesFolder: () => false, leadsTo: () => false }

const isNegative = (pattern: string) => pattern.startsWith("!") && !pattern.startsWith("!(")

/** The globs for the folders on the way to a glob's matches. */
const headsOf = (glob: string): Array<string> =>
  glob.split("/").flatMap((part, index, parts) => {
    const head = parts.slice(0, index + 1).join("/")
    return head !== "" && (part === "**" || index < parts.length - 1) ? [head] : []
  })

/** Patterns are in fast-glob's syntax, where a leading `!` takes matches away. `dot` lets wildcards match dot names. */
export const compile = Effect.fnUntraced(function* (
  given: ReadonlyArray<string>,
  { dot }: { readonly dot: boolean }
): Effect.fn.Return<Globs> {
  if (given.length === 0) return nothing
  const { fastGlob, picomatch } = yield* Effect.promise(() => import("./globLibraries.ts"))

  const matcher = (sources: ReadonlyArray<string>): Globs => {
    // Expanding braces first leaves patterns that can be cut at each "/".
    const expanded = fastGlob.generateTasks(sources.filter(Boolean)).flatMap((task) => task.positive)
    const globs = expanded.map((glob) => (glob.endsWith("/") ? `${glob}**/*` : glob))
    const folders = expanded.filter((glob) => glob.endsWith("/")).map(bare)
    const [isMatch, isFolder, isHead] = [globs, folders, globs.flatMap(headsOf)].map((list) => picomatch(list, { dot }))
    const spelt = [...new Set([...sources, ...expanded])]
    const matches = (path: string) =>
      isMatch!(path) ||
      spelt.some(
        (name) => contains(name, path) && path !== name.slice(0, -1) && (dot || !path.includes("/.", bare(name).length))
      )
    return {
      matches,
      matchesFolder: (path) => matches(path) || isFolder!(path),
      leadsTo: (path) => spelt.some((name) => contains(path, name)) || isHead!(path)
    }
  }
  const patterns = given.map(tidy)
  const wanted = matcher(patterns.filter((pattern) => !isNegative(pattern)))
  const unwanted = matcher(patterns.filter(isNegative).map((pattern) => pattern.slice(1)))
  return {
    matches: (path) => wanted.matches(path) && !unwanted.matches(path),
    matchesFolder: (path) => wanted.matchesFolder(path) && !unwanted.matchesFolder(path),
    leadsTo: (path) => wanted.leadsTo(path) && !unwanted.matchesFolder(path)
  }
})

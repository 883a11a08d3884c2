/** Glob patterns as questions that a walk can ask of each path, so that it enters no folder in vain. */
import * as Effect from "effect/Effect"
import { contains } from "./paths.ts"

export interface Globs {
  /** Whether a pattern matches `path`, or spells out `path` or a folder above it. */
  readonly matches: (path: string) => boolean
  /** Whether something below the folder `path` could match. */
  readonly leadsTo: (path: string) => boolean
}

/** Without a leading `./` or a trailing `/`. */
export const tidy = (pattern: string): string => pattern.replace(/^(!?)(\.(\/+|$))+/, "$1").replace(/\/+$/, "")

const nothing: Globs = { matches: () => false, leadsTo: () => false }

/** Patterns are in fast-glob's syntax, where a leading `!` takes matches away. `dot` lets wildcards match dot names. */
export const compile = Effect.fnUntraced(function* (
  given: ReadonlyArray<string>,
  { dot }: { readonly dot: boolean }
): Effect.fn.Return<Globs> {
  if (given.length === 0) return nothing
  const { fastGlob, picomatch } = yield* Effect.promise(() => import("./globLibraries.ts"))
  const patterns = given.map(tidy)
  const isNegative = (pattern: string) => pattern.startsWith("!") && !pattern.startsWith("!(")

  const matcher = (sources: ReadonlyArray<string>): Globs => {
    // Expanding braces first leaves patterns that can be cut at each "/".
    const globs = fastGlob.generateTasks(sources.filter(Boolean)).flatMap((task) => task.positive)
    const heads = globs.flatMap((glob) =>
      glob.split("/").flatMap((part, index, parts) => {
        const head = parts.slice(0, index + 1).join("/")
        return head !== "" && (part === "**" || index < parts.length - 1) ? [head] : []
      })
    )
    const [isMatch, isHead] = [picomatch(globs, { dot }), picomatch(heads, { dot })]
    return {
      matches: (path) =>
        sources.some((source) => contains(source, path) && (dot || !path.includes("/.", source.length))) ||
        isMatch(path),
      leadsTo: (path) => sources.some((source) => contains(path, source)) || isHead(path)
    }
  }
  const wanted = matcher(patterns.filter((pattern) => !isNegative(pattern)))
  const unwanted = matcher(patterns.filter(isNegative).map((pattern) => pattern.slice(1)))
  return {
    matches: (path) => wanted.matches(path) && !unwanted.matches(path),
    leadsTo: (path) => wanted.leadsTo(path) && !unwanted.matches(path)
  }
})

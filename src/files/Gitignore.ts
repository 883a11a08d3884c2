/** What `.gitignore` files ignore, worked out as git does it, but without git. All paths are real and absolute. */
import * as Effect from "effect/Effect"
import type { Ignore } from "ignore"
import * as Digest from "../disk/Digest.ts"
import { contains, join } from "../disk/paths.ts"
import { type Platform, upFrom } from "../disk/Platform.ts"
import { Watcher } from "../disk/Watcher.ts"

export const fileName: string = ".gitignore"

/** A folder on the way down, with what it adds to the rules. */
export interface Level {
  readonly folder: string
  readonly text: string | undefined
  /** The rules of one repository do not reach into another. */
  readonly isRepository: boolean
}

/** The rules of one file. */
interface Matcher {
  readonly folder: string
  /** Finds something in every path that a rule could match. */
  readonly clues: RegExp
  readonly rules: () => Ignore
}

/** The rules for the entries of one folder. */
export interface Scope {
  /** The innermost first. */
  readonly matchers: ReadonlyArray<Matcher>
  /** Whether the folder itself is ignored, and so all in it. */
  readonly isIgnored: boolean
  /** Equal for equal rules. */
  readonly id: string
}

export const open: Scope = { matchers: [], isIgnored: false, id: "" }

const readText = (platform: Platform, folder: string) =>
  Effect.match(platform.readFile(join(folder, fileName)), {
    onSuccess: (bytes) => bytes && new TextDecoder().decode(bytes),
    // A file that cannot be read ignores nothing, as for git.
    onFailure: () => undefined
  })

/** For a folder that has been listed. */
export const levelOf = (platform: Platform, folder: string, names: ReadonlyArray<string>): Effect.Effect<Level> =>
  Effect.mapEager(names.includes(fileName) ? readText(platform, folder) : Effect.undefined, (text) => ({
    folder,
    text,
    isRepository: names.includes(".git")
  }))

export const levelAt = Effect.fnUntraced(function* (platform: Platform, folder: string): Effect.fn.Return<Level> {
  ;(yield* Watcher).path(join(folder, fileName))
  const [repository] = yield* platform.disk.stat([join(folder, ".git")])
  return { folder, text: yield* readText(platform, folder), isRepository: repository !== undefined }
})

/** The levels from the workspace down to the folder that holds `path`. Outside the workspace there are none. */
export const levelsAbove = Effect.fnUntraced(function* (
  platform: Platform,
  path: string
): Effect.fn.Return<Array<Level>> {
  const workspace = yield* platform.workspace
  const folders = upFrom(platform, path)
    .slice(1)
    .filter((folder) => contains(workspace, folder))
  return yield* Effect.forEach(folders.toReversed(), (folder) => levelAt(platform, folder))
})

/** All that a walk below `levels` depends on, without absolute paths. */
export const keyOf = (levels: ReadonlyArray<Level>): unknown =>
  levels.map(({ isRepository, text }) => [text, isRepository])

/** What a level adds to the rules, as a mark for a walk's filter. */
export const markOf = ({ isRepository, text }: Level): string =>
  (isRepository ? "repository" : "") + (text === undefined ? "" : Digest.of(text))

/** The longest piece of a rule between its wildcards, classes, escapes, slashes and spaces. A path without it cannot match. */
const clueIn = (rule: string): string =>
  rule.split(/^!|\[.*\]|\[.*|[*?\\/\s]/s).reduce((longest, piece) => (piece.length > longest.length ? piece : longest))

/** Most paths hold no clue. Those are spared the library, which tries each rule and remembers each path. */
const cluesIn = (text: string): RegExp => {
  const rules = text.split(/\r?\n/).filter((line) => !/^#|^ *$/.test(line))
  return new RegExp(rules.map((rule) => RegExp.escape(clueIn(rule))).join("|"))
}

const relative = (folder: string, path: string, isFolder: boolean) =>
  path.slice(folder.endsWith("/") ? folder.length : folder.length + 1) + (isFolder ? "/" : "")

/** `undefined` where no rule matches. */
const verdictOf = ({ clues, folder, rules }: Matcher, path: string, isFolder: boolean): boolean | undefined => {
  const inner = relative(folder, path, isFolder)
  if (!clues.test(inner)) return undefined
  const { ignored, unignored } = rules().test(inner)
  return ignored || unignored ? ignored : undefined
}

export const ignores = ({ isIgnored, matchers }: Scope, path: string, isFolder: boolean): boolean => {
  if (isIgnored) return true
  for (const matcher of matchers) {
    const verdict = verdictOf(matcher, path, isFolder)
    if (verdict !== undefined) return verdict
  }
  return false
}

/**
 * `ignores` for the entries of one folder. No clue spans two names, so where the way to the folder holds none, each name
 * alone shows whether the rules need asking.
 */
export const ignoresIn = (scope: Scope, folder: string): ((name: string, isFolder: boolean) => boolean) => {
  const { isIgnored, matchers } = scope
  const asksAlways =
    isIgnored || matchers.some((matcher) => matcher.clues.test(relative(matcher.folder, folder, false)))
  return (name, isFolder) =>
    (asksAlways || matchers.some(({ clues }) => clues.test(name))) && ignores(scope, join(folder, name), isFolder)
}

/** The rules are compiled when the first path has a clue. */
const rulesOf = (patterns: () => Parameters<Ignore["add"]>[0]): Effect.Effect<() => Ignore> =>
  Effect.map(
    Effect.promise(() => import("ignore")),
    ({ default: ignore }) => {
      let rules: Ignore | undefined
      return () => (rules ??= ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns()))
    }
  )

const withLevel = Effect.fnUntraced(function* (
  outer: Scope,
  { folder, isRepository, text }: Level
): Effect.fn.Return<Scope> {
  let { id, matchers } = isRepository ? open : outer
  // The innermost file, at 0, has the last word, and that did not ignore this folder.
  for (let index = 1; index < matchers.length; index++) {
    const matcher = matchers[index]!
    if (verdictOf(matcher, folder, true) !== true) continue
    // An inner file has taken this folder back in. The outer one's rules would still ignore all below it.
    const exception = `!/${relative(matcher.folder, folder, true).replace(/[\\*?[\] ]/g, "\\$&")}`
    matchers = matchers.with(index, { ...matcher, rules: yield* rulesOf(() => [matcher.rules(), exception]) })
  }
  if (text === undefined) return { matchers, isIgnored: false, id }
  const own = { folder, clues: cluesIn(text), rules: yield* rulesOf(() => text) }
  return { matchers: [own, ...matchers], isIgnored: false, id: Digest.of(id + text) }
})

/** The scope in a folder, from that of the folder above it. A caller may know already whether that ignores it. */
export const descend = (
  outer: Scope,
  level: Level,
  isIgnored: boolean = ignores(outer, level.folder, true)
): Effect.Effect<Scope> => {
  if (isIgnored) return Effect.succeed({ ...outer, isIgnored: true })
  // With rules from two files or more, one may overrule another here.
  const changesNothing = level.text === undefined && !level.isRepository && outer.matchers.length < 2
  return changesNothing ? Effect.succeed(outer) : withLevel(outer, level)
}

export const scopeOf = Effect.fnUntraced(function* (levels: ReadonlyArray<Level>): Effect.fn.Return<Scope> {
  let scope = open
  for (const level of levels) scope = yield* descend(scope, level)
  return scope
})

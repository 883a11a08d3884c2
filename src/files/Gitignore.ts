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

/** The rules for the entries of one folder. */
export interface Scope {
  /** The innermost first. */
  readonly matchers: ReadonlyArray<{ readonly folder: string; readonly matcher: Ignore }>
  /** Whether the folder itself is ignored, and so all in it. */
  readonly isIgnored: boolean
  /** Equal for equal rules. */
  readonly id: string
}

export const open: Scope = { matchers: [], isIgnored: false, id: "" }

/** `names` are the folder's, where they are known. A file that cannot be read ignores nothing, as for git. */
export const levelAt = Effect.fnUntraced(function* (
  platform: Platform,
  folder: string,
  names?: ReadonlyArray<string>
): Effect.fn.Return<Level> {
  const file = join(folder, fileName)
  if (names === undefined) (yield* Watcher).path(file)
  const bytes =
    names?.includes(fileName) === false
      ? undefined
      : yield* Effect.orElseSucceed(platform.readFile(file), () => undefined)
  const isRepository = names?.includes(".git") ?? (yield* platform.disk.stat([join(folder, ".git")]))[0] !== undefined
  return { folder, text: bytes && new TextDecoder().decode(bytes), isRepository }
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

const relative = (folder: string, path: string, isFolder: boolean) =>
  path.slice(join(folder, "x").length - 1) + (isFolder ? "/" : "")

export const ignores = ({ isIgnored, matchers }: Scope, path: string, isFolder: boolean): boolean => {
  if (isIgnored) return true
  for (const { folder, matcher } of matchers) {
    const { ignored, unignored } = matcher.test(relative(folder, path, isFolder))
    if (ignored || unignored) return ignored
  }
  return false
}

const matcherOf = (rules: ReadonlyArray<string | Ignore>) =>
  Effect.map(
    Effect.promise(() => import("ignore")),
    ({ default: ignore }) => ignore({ ignorecase: false, allowRelativePaths: true }).add(rules)
  )

/** The scope in a folder, from that of the folder above it. */
export const descend = Effect.fnUntraced(function* (
  outer: Scope,
  { folder, isRepository, text }: Level
): Effect.fn.Return<Scope> {
  if (ignores(outer, folder, true)) return { ...outer, isIgnored: true }
  let { id, matchers } = isRepository ? open : outer
  for (const [index, level] of matchers.entries()) {
    const path = relative(level.folder, folder, true)
    if (index === 0 || !level.matcher.ignores(path)) continue
    // An inner file has taken this folder back in. The outer one's matcher would still ignore all below it.
    const matcher = yield* matcherOf([level.matcher, `!/${path.replace(/[\\*?[\] ]/g, "\\$&")}`])
    matchers = matchers.with(index, { ...level, matcher })
  }
  if (text === undefined) return { matchers, isIgnored: false, id }
  const matcher = (yield* matcherOf([])).add(text)
  return { matchers: [{ folder, matcher }, ...matchers], isIgnored: false, id: Digest.of(id + text) }
})

export const scopeOf = Effect.fnUntraced(function* (levels: ReadonlyArray<Level>): Effect.fn.Return<Scope> {
  let scope = open
  for (const level of levels) scope = yield* descend(scope, level)
  return scope
})

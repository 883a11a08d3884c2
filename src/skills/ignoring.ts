/** Leaves out of a source what git ignores, so that a working tree ships what a fresh clone would. */
import * as Effect from "effect/Effect"
import { contains, join, nameOf, partsOf } from "../disk/paths.ts"
import { namesIn, type Platform, upFrom } from "../disk/Platform.ts"
import * as Gitignore from "../files/Gitignore.ts"
import * as Globs from "../files/Globs.ts"
import type { Entered, Filter, Rules } from "../files/Rules.ts"
import { UnsafeSymlink } from "../report/Errors.ts"
import { isSkillFileName } from "./Skill.ts"

export interface Options {
  readonly platform: Platform
  /** The source's real path, and its path from the root. */
  readonly folder: string
  readonly label: string
  readonly levels: ReadonlyArray<Gitignore.Level>
  /** How deep a skill's folder may lie: 0 where the source holds no skills. */
  readonly skillDepth: number
  /** Matches paths from the root. */
  readonly alsoCopy: Globs.Globs
  /** Other globs that have to be told what each folder holds. They match paths from the source. */
  readonly globs: ReadonlyArray<Globs.Globs>
  readonly allowLinksTo: ReadonlyArray<string>
}

/** An ignored folder is searched only this deep for a reason to enter it. */
const deepestSearch = 5

const holdsBelow = Effect.fnUntraced(function* (
  platform: Platform,
  [real, path]: readonly [string, string],
  isSought: (path: string, name: string) => boolean,
  mayEnter: (path: string) => boolean,
  depth = 0
): Effect.fn.Return<boolean> {
  for (const name of depth > deepestSearch ? [] : yield* namesIn(platform, real)) {
    const inner = join(path, name)
    if (isSought(inner, name)) return true
    if (mayEnter(inner) && (yield* holdsBelow(platform, [join(real, name), inner], isSought, mayEnter, depth + 1)))
      return true
  }
  return false
})

const isPackagesFolder = (path: string) => /(^|\/)node_modules(\/|$)/.test(path)

/** Marks a Python environment. */
const environmentFile = "pyvenv.cfg"

const heeds = (name: string) => name === Gitignore.fileName || name === environmentFile || isSkillFileName(name)

/** Where a walk stands. */
interface Position {
  readonly scope: Gitignore.Scope
  readonly real: string
  readonly path: string
  readonly isInSkill: boolean
  /** The SKILL.md of an installed skill, which is copied whatever the skill's own rules say. */
  readonly exempt?: string | undefined
}

export const ignoring = Effect.fnUntraced(function* (
  options: Options
): Effect.fn.Return<Pick<Rules, "filter" | "vetLink">> {
  const { allowLinksTo, alsoCopy, folder, globs, label, platform, skillDepth } = options
  const fromRoot = (path: string) => join(label, path)
  const mayBeSkill = (path: string, isInSkill: boolean) =>
    !isInSkill && partsOf(path).length <= skillDepth && !isPackagesFolder(path)
  /** What is ignored whole was put there on purpose, by an installer or a generator, and only its own rules count. */
  const scopeAbove = (levels: ReadonlyArray<Gitignore.Level>, real: string) =>
    Effect.map(Gitignore.scopeOf(levels), (scope) => (Gitignore.ignores(scope, real, true) ? Gitignore.open : scope))

  const filterAt = (at: Position, { isVolatile = false, mark }: Pick<Filter, "mark" | "isVolatile">): Filter => {
    const gitIgnores = Gitignore.ignoresIn(at.scope, at.real)
    return {
      mark,
      isVolatile,
      heeds,
      ignores: (name, kind) => {
        if (!gitIgnores(name, kind === "folder") || name === at.exempt) return false
        const path = join(at.path, name)
        if (alsoCopy.matches(fromRoot(path))) return false
        return (
          kind === "file" || kind === "special" || !(mayBeSkill(path, at.isInSkill) || alsoCopy.leadsTo(fromRoot(path)))
        )
      },
      enter: (inner) =>
        enter(
          at,
          inner,
          inner.path === "" ? Gitignore.ignores(at.scope, inner.real, true) : gitIgnores(nameOf(inner.path), true)
        )
    }
  }

  const enter = Effect.fnUntraced(function* (
    at: Position,
    { isLink, names, path, real }: Entered,
    isIgnored: boolean
  ): Effect.fn.Return<Filter | "ignored" | "unwanted"> {
    if (path !== "" && names.includes(environmentFile)) return "unwanted"
    const level = yield* Gitignore.levelOf(platform, real, names)
    const skillFile = path !== "" && mayBeSkill(path, at.isInSkill) ? names.find(isSkillFileName) : undefined
    if (isIgnored && skillFile === undefined && !alsoCopy.matchesFolder(fromRoot(path))) {
      const maySkills = (inner: string) => mayBeSkill(inner, at.isInSkill)
      const isSought = (inner: string, name: string) =>
        alsoCopy.matches(fromRoot(inner)) || (isSkillFileName(name) && maySkills(inner.slice(0, -name.length - 1)))
      if (
        !(yield* holdsBelow(
          platform,
          [real, path],
          isSought,
          (inner) => maySkills(inner) || alsoCopy.leadsTo(fromRoot(inner))
        ))
      )
        return "ignored"
    }

    const usual = yield* isLink
      ? Gitignore.descend(yield* scopeAbove(yield* Gitignore.levelsAbove(platform, real), real), level)
      : Gitignore.descend(at.scope, level, isIgnored)
    const isInstalled = skillFile !== undefined && Gitignore.ignores(usual, join(real, skillFile), false)
    const scope = isInstalled ? yield* Gitignore.descend(Gitignore.open, level) : usual
    const mark =
      Gitignore.markOf(level) +
      (isInstalled ? "installed" : "") +
      (isLink ? scope.id : "") +
      Globs.markOf(globs, path, names) +
      Globs.markOf([alsoCopy], path, names, label)
    return filterAt(
      {
        scope,
        real,
        path,
        isInSkill: at.isInSkill || skillFile !== undefined,
        exempt: isInstalled ? skillFile : undefined
      },
      { mark: mark || undefined, isVolatile: level.text !== undefined && path !== "" }
    )
  })

  const isIgnored = (real: string, isFolder: boolean, from?: string) =>
    Effect.flatMap(Gitignore.levelsAbove(platform, real), (levels) =>
      Effect.map(
        Gitignore.scopeOf(levels.filter((level) => from === undefined || contains(from, level.folder))),
        (scope) => Gitignore.ignores(scope, real, isFolder)
      )
    )
  const vetLink: Rules["vetLink"] = Effect.fnUntraced(function* (real, { kind }, file) {
    const isFolder = kind === "folder"
    if (
      isPackagesFolder(real) ||
      allowLinksTo.some((allowed) => contains(allowed, real)) ||
      !(yield* isIgnored(real, isFolder))
    )
      return undefined
    if (alsoCopy.matches(platform.label(real))) return undefined
    // The target may be what a copy would take too: a part of an installed skill, or of a source that is ignored whole.
    const workspace = yield* platform.workspace
    for (const above of upFrom(platform, real).filter((other) => contains(workspace, other) && other !== workspace)) {
      const skillFile = (yield* namesIn(platform, above)).find(isSkillFileName)
      const isTop =
        above === folder
          ? yield* isIgnored(folder, true)
          : skillFile !== undefined && (yield* isIgnored(join(above, skillFile), false))
      if (isTop && (join(above, skillFile ?? "") === real || !(yield* isIgnored(real, isFolder, above))))
        return undefined
    }
    return new UnsafeSymlink({ file, target: platform.label(real), reason: "ignored" })
  })

  return {
    vetLink,
    filter: filterAt({ scope: yield* scopeAbove(options.levels, folder), real: folder, path: "", isInSkill: false }, {})
  }
})

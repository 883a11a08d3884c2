/** Reads `skills/`, `tools/` and `app/` under the rules of the copy. */
import * as Effect from "effect/Effect"
import { meansAbsent } from "../disk/Disk.ts"
import * as Globs from "../disk/Globs.ts"
import * as Links from "../disk/Links.ts"
import { join, nameOf, parentOf } from "../disk/paths.ts"
import * as Snapshot from "../disk/Snapshot.ts"
import type * as Tree from "../disk/Tree.ts"
import type { Rules } from "../disk/Rules.ts"
import { Watcher } from "../disk/Watcher.ts"
import type { Workspace } from "../disk/Workspace.ts"
import {
  BrokenSymlink,
  type BuildError,
  type IoFailed,
  LimitExceeded,
  SymlinkCycle,
  UnsupportedFile
} from "../report/Errors.ts"
import { isSkillFileName, largestSkillFile } from "../skills/Skill.ts"
import type { Settings, SourceFolder } from "./Settings.ts"

export interface Source extends SourceFolder {
  /** Absent where the project has no such folder. */
  readonly tree: Tree.Folder | undefined
  /** As the last build saw it. */
  readonly before: Tree.Folder | undefined
  readonly faults: ReadonlyArray<BuildError>
}

export interface Sources {
  readonly skills: ReadonlyArray<Source>
  readonly tools: Source
  readonly app: Source
}

export const all = ({ app, skills, tools }: Sources): ReadonlyArray<Source> => [...skills, tools, app]

const isHidden = (path: string) => path.startsWith(".") || path.includes("/.")

const withoutDotNames: Rules = { admits: (path) => !isHidden(path) }

const skillsRules = Effect.fnUntraced(function* ({ skills }: Settings, label: string): Effect.fn.Return<Rules> {
  const excluded = yield* Globs.compile(skills.exclude, { dot: true })
  const kept = yield* Globs.compile(skills.keepDotfiles, { dot: false })
  /** A kept dot folder brings its plain entries along, but no further dot names. */
  const isShown = (path: string): boolean =>
    !isHidden(path) || kept.matches(path) || (!nameOf(path).startsWith(".") && isShown(parentOf(path)))
  return {
    admits: (path) => !excluded.matches(path) && (isShown(path) || kept.leadsTo(path)),
    admitsFile: isShown,
    admitsFolder: (path) => !excluded.matchesFolder(path),
    dependsOnPath: skills.exclude.length + skills.keepDotfiles.length > 0,
    rejects: (path, { kind, size }) =>
      size > largestSkillFile &&
      kind === "file" &&
      isSkillFileName(nameOf(path)) &&
      new LimitExceeded({ file: join(label, path), limit: "skillFile" })
  }
})

export const read = Effect.fnUntraced(function* (
  settings: Settings,
  owner: string
): Effect.fn.Return<Sources, IoFailed, Workspace> {
  const { allowLinksTo, outDir, platform, skills, sources } = settings
  const watcher = yield* Watcher
  const workspace = yield* Effect.cached(Effect.orElseSucceed(Links.findWorkspace(platform), () => platform.root))

  const readOne = Effect.fnUntraced(function* (
    source: SourceFolder,
    slot: string,
    own: Effect.Effect<Rules>,
    key?: unknown
  ) {
    const { label, path } = source
    const absent = (...faults: Array<BuildError>): Source => ({ ...source, tree: undefined, before: undefined, faults })
    watcher.path(path)
    if ((yield* platform.stat(path)) === undefined) return absent()
    const folder = yield* Effect.catch(platform.disk.realPath(path), Effect.succeed)
    if (typeof folder !== "string") {
      if (folder.code === "ELOOP") return absent(new SymlinkCycle({ file: label }))
      return absent(meansAbsent(folder.code) ? new BrokenSymlink({ file: label }) : folder)
    }
    if ((yield* platform.stat(folder))?.kind !== "folder")
      return absent(new UnsupportedFile({ file: label, reason: "notFolder" }))

    const rules = Effect.zipWith(own, workspace, (given, top) => ({
      ...given,
      vetTarget: Links.vetTarget(platform, [folder, top, ...allowLinksTo], outDir)
    }))
    const snapshot = yield* Snapshot.take({ owner, slot, folder, label, key, rules, watched: true, keepContents: true })
    return { ...source, ...snapshot }
  })

  return {
    skills: yield* Effect.forEach(sources.skills, (source, index) =>
      readOne(source, `skills ${index}`, skillsRules(settings, source.label), [skills.exclude, skills.keepDotfiles])
    ),
    tools: yield* readOne(sources.tools, "tools", Effect.succeed(withoutDotNames)),
    app: yield* readOne(sources.app, "app", Effect.succeed(withoutDotNames))
  }
})

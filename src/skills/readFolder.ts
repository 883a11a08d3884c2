/** Reads one source folder under the rules of the copy. */
import * as Effect from "effect/Effect"
import { contains, join, nameOf, overlap, parentOf } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import { Watcher } from "../disk/Watcher.ts"
import type { Contents } from "../files/Contents.ts"
import * as Gitignore from "../files/Gitignore.ts"
import * as Globs from "../files/Globs.ts"
import * as Links from "../files/Links.ts"
import { limits, type Rules } from "../files/Rules.ts"
import * as Snapshot from "../files/Snapshot.ts"
import type * as Tree from "../files/Tree.ts"
import { resolveLink } from "../files/Walk.ts"
import { type BuildError, type IoFailed, LimitExceeded, LinkSavedAsText, UnsupportedFile } from "../report/Errors.ts"
import { ignoring } from "./ignoring.ts"
import { linkTarget, longestLink } from "./nearMisses.ts"
import { isSkillFileName, largestSkillFile } from "./Skill.ts"

export interface SourceFolder {
  /** From the root. */
  readonly label: string
  readonly path: string
}

export interface CopyRules {
  readonly alsoCopy: ReadonlyArray<string>
  /** Real paths. */
  readonly allowLinksTo: ReadonlyArray<string>
  /** Present for a folder of skills. */
  readonly skills?: {
    readonly nested: boolean
    readonly exclude: ReadonlyArray<string>
    readonly keepDotfiles: ReadonlyArray<string>
    readonly pick?: ReadonlyArray<string> | undefined
  }
}

export interface Reading extends SourceFolder {
  /** Absent where the project has no such folder. */
  readonly tree: Tree.Folder | undefined
  /** As the last build saw it. */
  readonly before: Tree.Folder | undefined
  readonly faults: ReadonlyArray<BuildError>
  /** What git ignores in it, from the root. */
  readonly ignored: ReadonlyArray<string>
}

const isHidden = (path: string) => path.startsWith(".") || path.includes("/.")

const rulesFor = Effect.fnUntraced(function* (
  { outDir, platform }: Run["Service"],
  {
    folder,
    label,
    levels
  }: { readonly folder: string; readonly label: string; readonly levels: ReadonlyArray<Gitignore.Level> },
  { allowLinksTo, skills, ...given }: CopyRules
): Effect.fn.Return<Rules> {
  const { exclude = [], keepDotfiles = [], nested = false, pick } = skills ?? {}
  const excluded = yield* Globs.compile(exclude, { dot: true })
  const kept = yield* Globs.compile(keepDotfiles, { dot: false })
  const alsoCopy = yield* Globs.compile(given.alsoCopy, { dot: false })
  /** A dot folder that is asked for brings its plain entries along, but no further dot names. */
  const isShown = (path: string): boolean =>
    !isHidden(path) ||
    kept.matches(path) ||
    alsoCopy.matches(join(label, path)) ||
    (!nameOf(path).startsWith(".") && isShown(parentOf(path)))
  const skillDepth = skills === undefined ? 0 : nested ? limits.depth : 1
  return {
    admits: (path) =>
      nameOf(path) !== "__pycache__" &&
      pick?.some((picked) => overlap(picked, path)) !== false &&
      !excluded.matches(path) &&
      (isShown(path) || kept.leadsTo(path) || alsoCopy.leadsTo(join(label, path))),
    admitsFile: (path) => isShown(path) && pick?.some((picked) => contains(picked, path)) !== false,
    admitsFolder: (path) => !excluded.matchesFolder(path),
    dependsOnPath: exclude.length + keepDotfiles.length + given.alsoCopy.length > 0 || pick !== undefined,
    rejects: (path, { kind, size }) =>
      size > largestSkillFile &&
      skills !== undefined &&
      kind === "file" &&
      isSkillFileName(nameOf(path)) &&
      new LimitExceeded({ file: join(label, path), limit: "skillFile" }),
    vetTarget: Links.vetTarget(platform, [folder, yield* platform.workspace, ...allowLinksTo], outDir),
    ...(yield* ignoring({
      platform,
      folder,
      label,
      levels,
      skillDepth,
      alsoCopy,
      globs: [excluded, kept],
      allowLinksTo
    }))
  }
})

/** `owner` and `slot` say where the state keeps the tree. */
export const readFolder = Effect.fnUntraced(function* (
  source: SourceFolder,
  rules: CopyRules,
  [owner, slot]: readonly [string, string]
): Effect.fn.Return<Reading, IoFailed, Run | Contents> {
  const run = yield* Run
  const { platform } = run
  const { label, path } = source
  const absent = (...faults: Array<BuildError>): Reading => ({
    ...source,
    tree: undefined,
    before: undefined,
    faults,
    ignored: []
  })
  ;(yield* Watcher).path(path)
  if ((yield* platform.stat(path)) === undefined) return absent()
  const target = yield* Effect.catch(resolveLink(platform, path, label), Effect.succeed)
  if (target instanceof Error) return absent(target)
  const { real: folder, stamp } = target
  if (stamp.kind !== "folder") {
    const text =
      stamp.size <= longestLink ? linkTarget((yield* platform.readFile(folder))?.toString() ?? "") : undefined
    return absent(
      text === undefined
        ? new UnsupportedFile({ file: label, reason: "notFolder" })
        : new LinkSavedAsText({ file: label, target: text })
    )
  }

  const levels = yield* Gitignore.levelsAbove(platform, folder)
  const key = [
    rules.alsoCopy,
    rules.skills,
    label,
    Gitignore.keyOf([...levels, yield* Gitignore.levelAt(platform, folder)])
  ]
  const request = {
    owner,
    slot,
    folder,
    label,
    key,
    rules: rulesFor(run, { folder, label, levels }, rules),
    watched: true,
    keepContents: true
  }
  const { before, faults, notes, tree } = yield* Snapshot.take(request)
  const ignored = [...notes].flatMap(([inner, note]) => note.ignored.map((name) => join(label, join(inner, name))))
  return { label, path: folder, tree, before, faults, ignored: ignored.toSorted() }
})

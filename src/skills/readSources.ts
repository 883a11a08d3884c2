/** The first step: reads the skills folders, `tools/` and `app/`, and joins what steps have made. */
import * as Effect from "effect/Effect"
import * as Digest from "../disk/Digest.ts"
import { bare, join, nameOf, parentOf } from "../disk/paths.ts"
import { namesIn } from "../disk/Platform.ts"
import { Run } from "../disk/Run.ts"
import { Watcher } from "../disk/Watcher.ts"
import type { Turn } from "../engine/Definition.ts"
import type { Work } from "../engine/Work.ts"
import type { Contents } from "../files/Contents.ts"
import * as Files from "../files/Files.ts"
import * as Globs from "../files/Globs.ts"
import * as Snapshot from "../files/Snapshot.ts"
import * as Tree from "../files/Tree.ts"
import * as TreeDiff from "../files/TreeDiff.ts"
import type { IoFailed } from "../report/Errors.ts"
import type { Failure } from "../report/Failure.ts"
import { type Warning, warning } from "../report/Warning.ts"
import { counted, didYouMean, some } from "../report/wording.ts"
import type { Choice } from "./choose.ts"
import { type CopyRules, readFolder, type Reading, type SourceFolder } from "./readFolder.ts"
import { placeOf, type SkillsFolder, type Sources } from "./Sources.ts"

export const stepName: string = "read-sources"

export interface DiskSkills extends SourceFolder {
  readonly nested: boolean
  /** Present for an entry of `skills.from`. */
  readonly choice?: Choice
}

export interface MadeSkills {
  readonly step: string
  /** One of its folder outputs. */
  readonly output: string
}

export interface SourceSettings extends Omit<CopyRules, "skills"> {
  readonly skills: ReadonlyArray<DiskSkills | MadeSkills>
  /** `tools/` and `app/`, unless no app is made. */
  readonly others: ReadonlyArray<SourceFolder>
  readonly nested: boolean
  readonly exclude: ReadonlyArray<string>
  readonly keepDotfiles: ReadonlyArray<string>
  /** Whether the user named `skills.dirs`, so that a missing one is likely a mistake. */
  readonly dirsAreNamed: boolean
}

const isMade = (skills: DiskSkills | MadeSkills): skills is MadeSkills => "step" in skills

/** By each folder's place in the sources' Files. */
type Readings = ReadonlyMap<string, Reading>

const readAll = Effect.fnUntraced(function* (
  settings: SourceSettings
): Effect.fn.Return<Readings, IoFailed, Run | Contents> {
  const { allowLinksTo, alsoCopy, exclude, keepDotfiles } = settings
  const readings = new Map<string, Reading>()
  for (const [dir, source] of settings.skills.entries()) {
    if (isMade(source)) continue
    const skills = { nested: source.nested, exclude, keepDotfiles, pick: source.choice?.pick }
    readings.set(placeOf(dir), yield* readFolder(source, { allowLinksTo, alsoCopy, skills }, [stepName, placeOf(dir)]))
  }
  for (const source of settings.others)
    readings.set(source.label, yield* readFolder(source, { allowLinksTo, alsoCopy }, [stepName, source.label]))
  return readings
})

const madeFiles = Effect.fnUntraced(function* (
  { outcomeOf }: Turn,
  { output, step }: MadeSkills,
  exclude: ReadonlyArray<string>
) {
  const files = Files.within(yield* outcomeOf(step).files, bare(output))
  const { matches, matchesFolder } = yield* Globs.compile(exclude, { dot: true })
  const all = exclude.length === 0 ? [] : Tree.descendants(files.tree)
  const excluded = all
    .filter(([path, node]) => (node.kind === "folder" ? matchesFolder : matches)(path))
    .map(([path]) => path)
  return { whole: files, kept: Files.without(files, excluded.toReversed()) }
})

const unmatchedExcludes = Effect.fnUntraced(function* (turn: Turn, { exclude, skills }: SourceSettings) {
  const { platform } = yield* Run
  const warnings: Array<Warning> = []
  for (const pattern of exclude.filter((text) => !Globs.hasWildcards(text) && !Globs.isNegative(text))) {
    const path = bare(Globs.tidy(pattern))
    const siblings: Array<string> = []
    for (const source of skills) {
      if (isMade(source))
        siblings.push(...Tree.folderAt((yield* madeFiles(turn, source, [])).whole.tree, parentOf(path)).entries.keys())
      else {
        ;(yield* Watcher).path(join(source.path, path))
        siblings.push(...(yield* namesIn(platform, join(source.path, parentOf(path)))))
      }
    }
    if (siblings.includes(nameOf(path))) continue
    const candidates = siblings.map((name) => join(parentOf(path), name))
    const unprefixed = path.slice(path.indexOf("/") + 1)
    const mend = didYouMean(
      path,
      candidates,
      `It is a path from the skills folder, such as "${unprefixed}" or "**/${nameOf(path)}".`
    )
    warnings.push(warning("UnmatchedExclude", `\`skills.exclude\` has "${pattern}", which matches nothing. ${mend}`))
  }
  return warnings
})

const warningsOf = ({ dirsAreNamed, skills }: SourceSettings, readings: Readings): Array<Warning> => {
  const files = [...readings.values()].flatMap(({ ignored }) => ignored)
  const text = `git ignores ${some(files)}, so the build leaves ${files.length === 1 ? "that" : counted(files.length, "path")} out. To ship one all the same, name it in \`alsoCopy\`.`
  const missing = skills.flatMap((source, dir) => {
    const reading = readings.get(placeOf(dir))
    return dirsAreNamed && !isMade(source) && reading!.tree === undefined && reading!.faults.length === 0
      ? [source.label]
      : []
  })
  return [
    ...missing.map((file) =>
      warning(
        "MissingSkillsFolder",
        "`skills.dirs` names this folder, which does not exist. Make it, or mend the name.",
        { file }
      )
    ),
    ...(files.length === 0 ? [] : [warning("IgnoredFilesSkipped", text, { files })])
  ]
}

export interface SourceReading {
  readonly work: Work<Sources, Run | Contents>
  /** Reads the folders again, and gives a file that has changed. With `evenIfUndone`, one that was merely written to counts. */
  readonly findChange: (evenIfUndone: boolean) => Effect.Effect<string | undefined, Failure, Run | Contents>
}

export const read = Effect.fnUntraced(function* (
  turn: Turn,
  settings: SourceSettings
): Effect.fn.Return<SourceReading, Failure, Run | Contents> {
  const readings = yield* readAll(settings)
  const all = [...readings.values()]
  const problems = all.flatMap(({ faults }) => faults)
  const warnings = [...warningsOf(settings, readings), ...(yield* unmatchedExcludes(turn, settings))]
  const described = settings.skills.map((source) =>
    isMade(source) ? source : [source.label, source.nested, source.choice]
  )

  const gather = Effect.fnUntraced(function* () {
    const parts: Array<Files.Files> = []
    const folders: Array<SkillsFolder> = []
    const filesOf = ({ label, path, tree }: Reading) => tree && Files.inFolder(path, tree, label)
    for (const [dir, source] of settings.skills.entries()) {
      let files = isMade(source)
        ? (yield* madeFiles(turn, source, settings.exclude)).kept
        : filesOf(readings.get(placeOf(dir))!)
      if (!isMade(source) && source.choice !== undefined)
        files = yield* (yield* Effect.promise(() => import("./choose.ts"))).choose(
          files ?? Files.empty,
          source,
          source.choice
        )
      if (files !== undefined) parts.push(Files.under(files, placeOf(dir)))
      folders.push(
        isMade(source)
          ? { label: files!.originOf("").file, nested: settings.nested, canShadow: false }
          : { label: source.label, nested: source.nested, canShadow: source.choice === undefined }
      )
    }
    for (const { label } of settings.others) {
      const files = filesOf(readings.get(label)!)
      if (files !== undefined) parts.push(Files.under(files, label))
    }
    return { value: Effect.succeed({ files: Files.merge(parts).files, folders, problems }), warnings }
  })

  return {
    work: {
      facts: {
        setup: [
          ["the config", Digest.ofJson([described, settings.nested, settings.exclude, settings.others.length])],
          [
            "what is left out or cannot be read",
            Digest.ofJson(
              [...problems, ...warnings].map(({ message, ...rest }) => [message, "files" in rest && rest.files])
            )
          ]
        ],
        inputs: all.flatMap(({ label, tree }) =>
          tree === undefined ? [] : [[`${label}/`, Tree.signature(tree)] as const]
        )
      },
      gather,
      explain: () =>
        all.flatMap(({ before, label, tree }) => (before && tree ? TreeDiff.describe(before, tree, label) : []))
    },
    findChange: Effect.fnUntraced(function* (evenIfUndone) {
      for (const [place, { tree: now = Tree.empty }] of yield* readAll(settings)) {
        const { label, tree: then = Tree.empty } = readings.get(place)!
        const touched = evenIfUndone
          ? Tree.files(then).find(([path, file]) => !Snapshot.isUntouched(file, Tree.at(now, path)))?.[0]
          : undefined
        const path =
          then.digest === now.digest
            ? touched
            : (TreeDiff.missing(now, then)[0]?.[0] ?? TreeDiff.strays(then, now)[0] ?? "")
        if (path !== undefined) return join(label, path)
      }
      return undefined
    })
  }
})

/** What the app should hold, and the one function that makes it so. */
import * as Effect from "effect/Effect"
import * as Layout from "../coldbox/layout.ts"
import * as Destination from "../destination/Destination.ts"
import { inOutDir, type Part } from "../destination/inOutDir.ts"
import { plainMode } from "../disk/Disk.ts"
import { join } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import { Contents } from "../files/Contents.ts"
import * as Files from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import * as TreeDiff from "../files/TreeDiff.ts"
import type { CatalogEntry } from "../report/BuildReport.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import { appFiles } from "../skills/published.ts"
import type { NamedSkill } from "../skills/Skill.ts"
import type { Findings, Sources } from "../skills/Sources.ts"
import type { Settings } from "./Settings.ts"

/** A share of the outDir. Nothing is written until `publish` gets it. */
export interface ChangeSet {
  readonly files: Files.Files
  /** If present, `publish` removes all that is neither here nor among the files of some change set. */
  readonly keepsOnly?: () => Tree.Folder
}

export const ownApp = ({ files }: Sources): Tree.Folder => Tree.folderAt(files.tree, "app")

export const copies = ({ app }: Settings, named: Findings<NamedSkill>): ChangeSet => ({
  files: app === undefined ? Files.empty : appFiles(named)
})

export const cleaning = (settings: Settings, named: Findings<NamedSkill>): ChangeSet => ({
  files: Files.empty,
  keepsOnly: () =>
    settings.app === undefined
      ? Tree.empty
      : TreeDiff.union(copies(settings, named).files.tree, Layout.reserved(ownApp(named.sources))[0]!.tree)
})

export const generatedOrigin = (file: string): Files.Origin => ({ owner: Layout.generatedOwner, file, steps: [] })

export const generated = Effect.fnUntraced(function* (
  { app }: Settings,
  own: Tree.Folder,
  skills: ReadonlyArray<CatalogEntry>
): Effect.fn.Return<ChangeSet, never, Contents> {
  if (app === undefined) return { files: Files.empty }
  const { hold } = yield* Contents
  const texts = (yield* Effect.promise(() => import("../coldbox/generate.ts"))).generate(app, skills)
  const tree = Tree.of(Layout.generatedPaths(own).map((path) => [join(Layout.appFolder, path), hold(texts[path])]))
  return { files: { ...Files.empty, tree, originOf: generatedOrigin } }
})

export interface Publication extends Pick<Part, "only" | "except"> {
  /** Equal for equal change sets, which are then not even worked out. */
  readonly id: string
  readonly changes: Effect.Effect<ReadonlyArray<ChangeSet>, Failure>
  /** Outputs of steps that this build has no files for, and that stay as they are. */
  readonly spared: ReadonlyArray<string>
}

/** Lands the catalog after all other files and removes last, so that at any moment every skill that it lists is there. */
export const publishChanges = Effect.fnUntraced(function* (
  { app, preserve }: Settings,
  { changes, id, spared, ...part }: Publication
): Effect.fn.Return<Destination.Synced & { readonly appDigest: string }, Failure, Destination.Services> {
  const { home, platform, readOnly, scratch } = yield* Run
  let sets: ReadonlyArray<ChangeSet> = []
  const files = Effect.flatMap(changes, (all) => {
    const merged = Files.merge((sets = all).map((set) => set.files))
    return Effect.as(refuse(merged.conflicts), merged.files)
  })
  const spares = (actual: Tree.Folder) => {
    const kept = sets.flatMap(({ keepsOnly }) => keepsOnly?.() ?? [])
    return kept.length === 0 ? actual : TreeDiff.unionAll([...kept, TreeDiff.pick(actual, spared)])
  }
  const destination = yield* inOutDir({ ...part, preserve, spares, last: Layout.catalogPath })
  const synced = yield* Destination.sync(destination, { step: "publish", id, files })

  const appDigest = Tree.folderAt(synced.tree, Layout.appFolder).digest
  const mark = join(home, Layout.publishedMark)
  if (
    !readOnly &&
    app !== undefined &&
    (yield* Effect.orElseSucceed(platform.readFile(mark), () => undefined))?.toString() !== appDigest
  ) {
    const draft = yield* scratch
    yield* platform.disk.create([{ path: draft, content: Buffer.from(appDigest), mode: plainMode }])
    yield* Effect.catch(platform.disk.rename(draft, mark), () =>
      Effect.andThen(platform.disk.remove(mark), platform.disk.rename(draft, mark))
    )
  }
  return { ...synced, appDigest }
})

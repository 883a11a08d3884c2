/** The three workflows that stage changes. None of them touches the app: `publish` does. */
import * as Effect from "effect/Effect"
import { generate } from "../../coldbox/templates.ts"
import { join } from "../../disk/paths.ts"
import { type Mount, placed } from "../../disk/Stage.ts"
import { type ChangeSet, Target } from "../../disk/Target.ts"
import * as Tree from "../../disk/Tree.ts"
import * as TreeDiff from "../../disk/TreeDiff.ts"
import { Workspace } from "../../disk/Workspace.ts"
import type { CatalogEntry } from "../../report/BuildReport.ts"
import type { Failure } from "../../report/Failure.ts"
import type { IoFailed } from "../../report/Errors.ts"
import type { Shadowed } from "../../skills/discover.ts"
import { toCatalogEntry } from "../../skills/Skill.ts"
import * as Layout from "../Layout.ts"
import { Project, type Services } from "../Project.ts"

/** The part of `resolveNames`' result that decides what is copied. */
export interface Selection {
  readonly shadowed: ReadonlyArray<Shadowed>
}

export const mountsOf = ({ shadowed }: Selection): Effect.Effect<Array<Mount>, IoFailed, Project> =>
  Project.use(({ sources }) => Effect.map(sources, (read) => Layout.mountsOf(read, shadowed)))

/** Stages the removal of all in the outDir that a clean build would not put there. Steps' outputs are left to them. */
export const cleanTarget = Effect.fnUntraced(function* (
  selection: Selection
): Effect.fn.Return<ChangeSet, IoFailed, Project | Target> {
  const { mayRemove, producers, sources, spared } = yield* Project
  const actual = yield* (yield* Target).tree
  const wanted = TreeDiff.unionAll([
    ...(yield* mountsOf(selection)).map(placed),
    Layout.generatedClaim((yield* sources).app).tree,
    TreeDiff.pick(actual, [...producers.flatMap(({ outputs }) => outputs), ...spared])
  ])
  return { writes: [], removals: TreeDiff.strays(actual, wanted).filter(mayRemove) }
})

export const stageAll = Effect.fnUntraced(function* (
  mounts: ReadonlyArray<Mount>
): Effect.fn.Return<ChangeSet, Failure, Target> {
  const { stage } = yield* Target
  return { writes: (yield* Effect.forEach(mounts, stage)).flat(), removals: [] }
})

/** Stages a copy of each source file that the app lacks or has with other content. */
export const copyTree = (selection: Selection): Effect.Effect<ChangeSet, Failure, Project | Target> =>
  Effect.flatMap(mountsOf(selection), stageAll)

/** The generated files. The catalog is a mount of its own, so that it can land last. */
export const generatedMounts = Effect.fnUntraced(function* (
  skills: ReadonlyArray<CatalogEntry>
): Effect.fn.Return<Array<Mount>, IoFailed, Project | Workspace> {
  const { settings, sources } = yield* Project
  const { contents } = yield* Workspace
  const texts = generate(settings.app, skills.map(toCatalogEntry))
  const files = Layout.generatedPaths((yield* sources).app).map(
    (path) => [join(Layout.appFolder, path), contents.hold(texts[path]!)] as const
  )
  return [
    files.filter(([path]) => path !== Layout.catalogPath),
    files.filter(([path]) => path === Layout.catalogPath)
  ].map((entries) => ({ owner: "the generated app", from: "", at: "", tree: Tree.of(entries) }))
})

/** Stages those of the generated files that differ: ColdBox.bx, the catalog, the web root and the status handler. */
export const writeConfig = (skills: ReadonlyArray<CatalogEntry>): Effect.Effect<ChangeSet, Failure, Services> =>
  Effect.flatMap(generatedMounts(skills), stageAll)

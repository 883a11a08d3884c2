/**
 * A destination is a place that one function, `sync`, makes equal to some Files. There are two: the outDir, where a
 * build owns whole folders, and the project, where it owns only the files that it has listed.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Semaphore from "effect/Semaphore"
import * as Digest from "../disk/Digest.ts"
import { join } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import type { Contents } from "../files/Contents.ts"
import type { Files } from "../files/Files.ts"
import type { Rules } from "../files/Rules.ts"
import * as Snapshot from "../files/Snapshot.ts"
import * as Stage from "../files/Stage.ts"
import * as Tree from "../files/Tree.ts"
import * as TreeCodec from "../files/TreeCodec.ts"
import * as TreeDiff from "../files/TreeDiff.ts"
import { OutputConflict } from "../report/Errors.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import * as Aside from "./Aside.ts"
import type { Eraser } from "./Eraser.ts"
import { land, type Tally } from "./land.ts"
import * as Written from "./Written.ts"

/** What all syncs of one run share. */
export class Syncs extends Context.Service<
  Syncs,
  {
    readonly turn: Semaphore.Semaphore
    readonly written: Written.Written
    readonly tally: Tally
    readonly setAside: Array<Aside.Moved>
  }
>()("bxagents/destination/Syncs") {
  static readonly layer: Layer.Layer<Syncs, never, Run> = Layer.effect(
    Syncs,
    Effect.map(Written.open, (written) => ({
      turn: Semaphore.makeUnsafe(1),
      written,
      tally: { written: 0, removed: 0 },
      setAside: []
    }))
  )
}

export type Services = Run | Contents | Syncs

export interface Changes {
  readonly files: Files
  /** The topmost entries of `files` that have to be written. */
  readonly writes: ReadonlyArray<readonly [path: string, node: Tree.Node]>
  readonly removals: ReadonlyArray<string>
  readonly eraser: Omit<Eraser, "folder" | "onForeign">
  /** Records the writes, before the first one lands. */
  readonly before: Effect.Effect<void, Failure, Services>
  readonly after: Effect.Effect<void, Failure, Services>
}

export interface Destination {
  /** A real path. */
  readonly folder: string
  /** What is looked at, and all that this depends on. */
  readonly rules: Effect.Effect<Rules>
  readonly key: unknown
  /** Changes when the record of what builds wrote may have lost something. */
  readonly recordId: Effect.Effect<string, Failure, Services>
  readonly ownsFolders: boolean
  readonly ignoresCase: Effect.Effect<boolean, Failure>
  readonly last?: string | undefined
  /** `isRecorded` says that the record has all of `actual` that a build wrote. */
  readonly compare: (
    files: Files,
    actual: Tree.Folder,
    isRecorded: boolean
  ) => Effect.Effect<Changes, Failure, Services>
}

export interface Request {
  /** The step that the files come from, or that publishes them. */
  readonly step: string
  /** Equal for equal files. While it and the destination are as the last sync left them, `files` is not asked for. */
  readonly id: string
  readonly files: Effect.Effect<Files, Failure, Services>
}

export interface Synced {
  /** The destination as it is now. */
  readonly tree: Tree.Folder
  readonly written: ReadonlyArray<string>
  readonly removed: ReadonlyArray<string>
}

const slot = "destination"

const caseConflicts = ({ originOf, tree }: Files, actual: Tree.Folder): Array<OutputConflict> =>
  TreeDiff.caseTwins(tree, actual).map(
    (twins) => new OutputConflict({ output: twins[0], owners: twins.map((twin) => originOf(twin).file) })
  )

/** Reads the destination, stages what differs, and lands it. Landing is not interrupted. A read-only run only counts. */
export const sync = Effect.fnUntraced(
  function* (destination: Destination, { files, id, step }: Request): Effect.fn.Return<Synced, Failure, Services> {
    const { force, platform, readOnly, scratch, state } = yield* Run
    const { setAside, tally } = yield* Syncs
    const { folder, key, last, ownsFolders, rules } = destination
    const label = platform.label(folder)

    const { faults, tree: actual } = yield* Snapshot.take({ owner: step, slot, folder, label, key, rules })
    yield* refuse(faults.filter((fault) => fault._tag === "IoFailed" && fault.file === label))
    const summaryOf = (tree: Tree.Folder) =>
      Effect.map(destination.recordId, (recordId) => `${recordId} ${tree.digest}`)
    const [lastId, lastSummary] = state.getJson<[string, string]>(step, "synced", key) ?? []
    const isAsLeft = lastSummary === (yield* summaryOf(actual))
    if (isAsLeft && lastId === id && !force) return { tree: actual, written: [], removed: [] }

    const changes = yield* destination.compare(yield* files, actual, isAsLeft)
    const { removals, writes } = changes
    const synced = { written: writes.map(([path]) => path), removed: removals }
    const ignoresCase = writes.length > 0 && (yield* destination.ignoresCase)
    if (ignoresCase) yield* refuse(caseConflicts(changes.files, actual))
    if (readOnly) {
      for (const [, node] of writes) tally.written += Tree.leafCount(node)
      for (const path of removals) tally.removed += Tree.leafCount(Tree.at(actual, path) ?? Tree.empty)
      return { ...synced, tree: writes.length + removals.length === 0 ? actual : changes.files.tree }
    }

    const copies: Array<Stage.Copy> = []
    for (const [path, node] of writes) copies.push({ path, node, to: yield* scratch })
    yield* Stage.write(changes.files, copies)

    const draft = new Tree.Draft(actual)
    const eraser: Eraser = {
      ...changes.eraser,
      folder,
      onForeign: (path, stamp) =>
        Effect.map(Aside.move(join(folder, path), stamp, path), (moved) => void (moved && setAside.push(moved)))
    }
    yield* Effect.gen(function* () {
      state.delete(step, "synced")
      yield* changes.before
      yield* land({ eraser, draft, tally, ownsFolders, ignoresCase, last }, copies, removals)
      yield* changes.after
      if (draft.tree !== actual) state.set(step, slot, () => TreeCodec.encode(draft.tree))
      state.setJson(step, "synced", [id, yield* summaryOf(draft.tree)], key)
    }).pipe(Effect.uninterruptible)
    return { ...synced, tree: draft.tree }
  },
  (syncing) => Syncs.use(({ turn }) => turn.withPermit(syncing))
)

/** For files that have no id of their own. */
export const requestFor = (step: string, files: Files): Request => ({
  step,
  id: Digest.unique(),
  files: Effect.succeed(files)
})

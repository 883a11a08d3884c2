/** A walk that remembers its tree in the state. When every stamp still holds, the stored tree is the answer. */
import * as Effect from "effect/Effect"
import { parentOf } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import * as Stamp from "../disk/Stamp.ts"
import * as Watcher from "../disk/Watcher.ts"
import type { IoFailed } from "../report/Errors.ts"
import { Contents } from "./Contents.ts"
import type { Rules } from "./Rules.ts"
import * as Tree from "./Tree.ts"
import * as TreeCodec from "./TreeCodec.ts"
import * as Walk from "./Walk.ts"

export interface Request {
  /** Where the state keeps the tree. */
  readonly owner: string
  readonly slot: string
  /** A real path. */
  readonly folder: string
  readonly label: string
  /** All that the rules depend on. When it changes, every folder is listed again. */
  readonly key?: unknown
  /** Only needed, and so only loaded, when something changed. */
  readonly rules: Effect.Effect<Rules>
  /** True for the user's files, which `watch` follows. */
  readonly watched?: boolean
  /** True where the bytes are likely to be wanted again in this build. */
  readonly keepContents?: boolean
}

export interface Snapshot extends Walk.Reading {
  /** The tree as the last build saw it. */
  readonly before: Tree.Folder | undefined
}

const withParents = (paths: ReadonlyArray<string>): Set<string> => {
  const all = new Set<string>()
  for (let path of paths) for (; !all.has(path); path = parentOf(path)) all.add(path)
  return all
}

/** Gives an empty tree where there is no folder. */
export const take = Effect.fnUntraced(function* (
  request: Request
): Effect.fn.Return<Snapshot, IoFailed, Run | Contents> {
  const { force, platform, state } = yield* Run
  const { folder, key, label, owner, slot } = request
  const watcher = request.watched === true ? yield* Watcher.Watcher : Watcher.none
  const reader = `${owner}/${slot}`

  const bytes = state.get(owner, slot)
  const stored = bytes && TreeCodec.decode(bytes)
  const storedNotes = state.getJson<Array<[string, Walk.Note]>>(owner, `${slot} notes`, key)
  const before = stored && { tree: stored.tree, notes: new Map(storedNotes) }
  const trustsListings = !force && storedNotes !== undefined
  const stale = withParents(stored && trustsListings ? yield* platform.disk.unproven(folder, stored) : [""])
  if (before !== undefined && stale.size === 0 && watcher.covers(reader, folder)) {
    return { ...before, faults: [], before: before.tree }
  }

  const stamp = yield* platform.stat(folder)
  if (stamp?.kind !== "folder") return { tree: Tree.empty, notes: new Map(), faults: [], before: before?.tree }
  const reading = yield* Walk.walk(platform, {
    reader,
    folder,
    stamp,
    label,
    rules: yield* request.rules,
    before,
    stale,
    trustsListings,
    trustsStamps: !force,
    watcher,
    onContent: request.keepContents === true ? (yield* Contents).offer : () => {}
  })
  state.set(owner, slot, () => TreeCodec.encode(reading.tree))
  state.setJson(owner, `${slot} notes`, [...reading.notes], key)
  return { ...reading, before: before?.tree }
})

/** Reads a folder that is new in this run, so that there is nothing to remember. Links in it are faults. */
export const once = Effect.fnUntraced(function* (
  folder: string
): Effect.fn.Return<Walk.Reading, IoFailed, Run | Contents> {
  const { platform } = yield* Run
  const stamp = yield* platform.stat(folder)
  if (stamp?.kind !== "folder") return { tree: Tree.empty, notes: new Map(), faults: [] }
  return yield* Walk.walk(platform, {
    reader: "",
    folder,
    stamp,
    label: "",
    rules: {},
    before: undefined,
    stale: new Set(),
    trustsListings: false,
    trustsStamps: false,
    watcher: Watcher.none,
    onContent: (yield* Contents).offer
  })
})

/** Whether no file was written to between two readings, not even with the same bytes, which may hide a change and its undoing. */
export const isUntouched = (before: Tree.File, after: Tree.Node | undefined): boolean =>
  after !== undefined &&
  Tree.signature(before) === Tree.signature(after) &&
  (before.stamp === undefined || after.stamp === undefined || Stamp.same(before.stamp, after.stamp))

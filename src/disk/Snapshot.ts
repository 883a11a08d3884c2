/** A walk that remembers its tree in the state. When every stamp still holds, the stored tree is the answer. */
import * as Effect from "effect/Effect"
import type { IoFailed } from "../report/Errors.ts"
import { parentOf } from "./paths.ts"
import type { Rules } from "./Rules.ts"
import * as Stamp from "./Stamp.ts"
import * as Tree from "./Tree.ts"
import * as TreeCodec from "./TreeCodec.ts"
import * as Walk from "./Walk.ts"
import * as Watcher from "./Watcher.ts"
import { Workspace } from "./Workspace.ts"

export interface Request {
  /** Where the state keeps the tree. */
  readonly owner: string
  readonly slot: string
  /** A real path. */
  readonly folder: string
  readonly label: string
  /** All that the rules depend on. A tree that was read under other rules is not reused. */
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
export const take = Effect.fnUntraced(function* (request: Request): Effect.fn.Return<Snapshot, IoFailed, Workspace> {
  const { contents, distrustsState, platform, state } = yield* Workspace
  const { folder, label, owner, slot } = request
  const watcher = request.watched === true ? yield* Watcher.Watcher : Watcher.none
  const reader = `${owner}/${slot}`

  const bytes = state.get(owner, slot, request.key)
  const stored = bytes && TreeCodec.decode(bytes)
  const before = stored?.tree
  const unproven = stored && (distrustsState ? Stamp.allPaths(stored) : yield* platform.disk.unproven(folder, stored))
  const stale = withParents(unproven ?? [""])
  if (before !== undefined && stale.size === 0 && watcher.covers(reader, folder)) {
    return { tree: before, faults: [], before }
  }

  const stamp = yield* platform.stat(folder)
  if (stamp?.kind !== "folder") return { tree: Tree.empty, faults: [], before }
  const rules = yield* request.rules
  const onContent = request.keepContents === true ? contents.offer : () => {}
  const reading = yield* Walk.walk(platform, {
    reader,
    folder,
    stamp,
    label,
    rules,
    before,
    stale,
    trustsStamps: !distrustsState,
    watcher,
    onContent
  })
  state.set(owner, slot, () => TreeCodec.encode(reading.tree), request.key)
  return { ...reading, before }
})

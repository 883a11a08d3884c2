/** The outDir as a tree, and the only code that changes it. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import { type BuildFailed, refuse } from "../report/Failure.ts"
import { type IoFailed, OutputConflict } from "../report/Errors.ts"
import { isFailure } from "./Disk.ts"
import { marker } from "./OutDir.ts"
import { fold, join, nameOf, parentOf } from "./paths.ts"
import * as Snapshot from "./Snapshot.ts"
import * as Stage from "./Stage.ts"
import { isLocked, type Stamp } from "./Stamp.ts"
import * as Tree from "./Tree.ts"
import * as TreeCodec from "./TreeCodec.ts"
import * as TreeDiff from "./TreeDiff.ts"
import type { Rules } from "./Rules.ts"
import { Workspace } from "./Workspace.ts"

/** Changes that wait to be applied. Paths are relative to the outDir. */
export interface ChangeSet {
  readonly writes: ReadonlyArray<Stage.Write>
  readonly removals: ReadonlyArray<string>
}

export const noChanges: ChangeSet = { writes: [], removals: [] }

export class Target extends Context.Service<
  Target,
  {
    /** What the outDir holds now, without the marker. */
    readonly tree: Effect.Effect<Tree.Folder, IoFailed>
    /** Reads the outDir again, and tells whether anything else has changed it during this run. */
    readonly refresh: Effect.Effect<boolean, IoFailed>
    /** Stages what the outDir lacks of a mount. */
    readonly stage: (mount: Stage.Mount) => Effect.Effect<Array<Stage.Write>, IoFailed | BuildFailed>
    /** Moves the writes into place in their order, then removes. Once begun, it is not interrupted. */
    readonly apply: (changes: ChangeSet) => Effect.Effect<void, IoFailed>
    /** The files written and removed so far. */
    readonly tally: { written: number; removed: number }
  }
>()("bxagents/disk/Target") {}

/** An output that shares its bytes with another file, or whose mode was changed, must be written anew. */
const isTampered = (stamp: Stamp, before: Tree.Node | undefined): boolean =>
  (stamp.kind === "file" && stamp.nlink > 1) ||
  isLocked(stamp) ||
  (before?.stamp !== undefined && (before.stamp.mode & 0o7777) !== (stamp.mode & 0o7777))

const rules: Rules = {
  admits: (path) => path !== marker,
  rejects: (_path, stamp, before) => isTampered(stamp, before),
  unlimited: true
}

const mostStampsAtOnce = 1000

/** Gives `node` the stamps of its staged copy, which come in the order of `Tree.descendants`. */
const restamp = (node: Tree.Node, stamps: Iterator<Stamp | undefined, undefined>): Tree.Node => {
  const stamp = stamps.next().value
  if (node.kind !== "folder") return { ...node, stamp }
  const entries = new Map<string, Tree.Node>()
  node.entries.forEach((inner, name) => entries.set(name, restamp(inner, stamps)))
  return Tree.folder(entries, stamp, node.digest, node.count)
}

const foldedNames = new WeakMap<Tree.Folder, ReadonlyMap<string, string>>()

/** The entry of `tree` that a disk which ignores letter case takes `path` for; else `path` itself. */
const twinOf = (tree: Tree.Folder, path: string): string => {
  const folder = Tree.at(tree, parentOf(path))
  if (folder?.kind !== "folder") return path
  const names = foldedNames.get(folder) ?? new Map([...folder.entries.keys()].map((name) => [fold(name), name]))
  foldedNames.set(folder, names)
  return join(parentOf(path), names.get(fold(nameOf(path))) ?? nameOf(path))
}

export const make = Effect.fnUntraced(function* (owner: string): Effect.fn.Return<Target["Service"], never, Workspace> {
  const workspace = yield* Workspace
  const { outDir, platform, readOnly, state } = workspace
  const { disk } = platform
  const within = Effect.provideService(Workspace, workspace)
  const turn = yield* Semaphore.make(1)
  const tally = { written: 0, removed: 0 }
  const slot = "outDir"

  const read = Effect.gen(function* () {
    const label = platform.label(outDir)
    const { faults, tree } = yield* Snapshot.take({ owner, slot, folder: outDir, label, rules: Effect.succeed(rules) })
    const failures = faults.filter((fault) => fault._tag === "IoFailed")
    // An entry whose name is not UTF-8 cannot be named to the system. It goes with the folder that holds it, if any may go.
    const unnamable = failures.filter(({ file }) => file.includes("\uFFFD", label.length))
    const holderOf = ({ file }: IoFailed) => parentOf(file.slice(label.length + 1))
    const stuck = failures.find(({ file }) => file === label) ?? unnamable.find((fault) => holderOf(fault) === "")
    if (stuck !== undefined) return yield* stuck
    return unnamable.reduce((rest, fault) => Tree.put(rest, holderOf(fault), { kind: "other" }), tree)
  })
  const first = yield* Effect.cached(within(read))
  let latest: Tree.Folder | undefined
  const tree = Effect.map(first, (found) => latest ?? found)
  const refresh = Effect.gen(function* () {
    const before = yield* tree
    latest = readOnly ? before : yield* within(read)
    return latest.digest !== before.digest
  }).pipe(turn.withPermit)

  const ignoresCase = yield* Effect.cached(
    Effect.map(platform.stat(join(outDir, marker.toUpperCase())), (stamp) => stamp !== undefined)
  )

  const stage = Effect.fnUntraced(function* (mount: Stage.Mount) {
    const wanted = Stage.placed(mount)
    const entries = TreeDiff.missing(wanted, yield* tree)
    if (entries.length > 0 && (yield* ignoresCase)) {
      yield* refuse(
        TreeDiff.caseTwins(mount.tree).map(
          (twins) =>
            new OutputConflict({
              output: join(mount.at, twins[0]),
              owners: twins.map((twin) => join(mount.owner, twin))
            })
        )
      )
    }
    return yield* within(Stage.stage(mount, entries))
  })

  /** Nobody else could reach the staged files until now, so their stamps vouch for what was written. */
  const stamped = Effect.fnUntraced(function* (node: Tree.Node, staged: string): Effect.fn.Return<Tree.Node> {
    const isLarge = node.kind === "folder" && node.count > mostStampsAtOnce
    const below = node.kind === "folder" && !isLarge ? Tree.descendants(node, staged).map(([path]) => path) : []
    const stamps = (yield* disk.stat([staged, ...below])).map((stamp) => (isFailure(stamp) ? undefined : stamp))
    if (!isLarge) return restamp(node, stamps.values())
    const entries = new Map<string, Tree.Node>()
    for (const [name, inner] of node.entries) entries.set(name, yield* stamped(inner, join(staged, name)))
    return Tree.folder(entries, stamps[0], node.digest, node.count)
  })

  const remove = (path: string) => (readOnly ? Effect.void : disk.remove(join(outDir, path)))
  const move = (staged: string, path: string) => (readOnly ? Effect.void : disk.rename(staged, join(outDir, path)))

  /** Writes that were staged side by side may each bring a folder that one of them has meanwhile put in place. */
  const land = Effect.fnUntraced(function* (
    { node, path, staged }: Stage.Write,
    before: Tree.Folder,
    draft: Tree.Draft
  ): Effect.fn.Return<void, IoFailed> {
    const occupant = Tree.at(draft.tree, path)
    if (node.kind === "folder" && occupant?.kind === "folder") {
      for (const [name, inner] of node.entries) {
        yield* land({ path: join(path, name), staged: join(staged, name), node: inner }, before, draft)
      }
      return
    }
    // A rename replaces a file in one step, but not a folder, nor a name that is spelt otherwise.
    const blocker = occupant === undefined && (yield* ignoresCase) ? twinOf(before, path) : path
    const blocking = Tree.at(draft.tree, blocker)
    if (blocking !== undefined && (blocker !== path || blocking.kind !== "file" || node.kind !== "file")) {
      yield* remove(blocker)
      if (blocking.kind === "folder" || node.kind === "folder") tally.removed += Tree.leafCount(blocking)
      draft.set(blocker, undefined)
    }
    const landed = readOnly ? node : yield* stamped(node, staged)
    yield* move(staged, path)
    tally.written += Tree.leafCount(node)
    draft.set(path, landed)
  })

  const apply = Effect.fnUntraced(
    function* ({ removals, writes }: ChangeSet) {
      if (writes.length + removals.length === 0) return
      const before = yield* tree
      const draft = new Tree.Draft(before)
      yield* Effect.addFinalizer(() =>
        Effect.sync(() => {
          latest = draft.tree
          state.set(owner, slot, () => TreeCodec.encode(draft.tree))
        })
      )
      for (const write of writes) yield* land(write, before, draft)
      for (const path of removals) {
        const node = Tree.at(draft.tree, path)
        // What a write has replaced or filled is no stray any more.
        if (node === undefined || node !== Tree.at(before, path)) continue
        yield* remove(path)
        tally.removed += Tree.leafCount(node)
        draft.set(path, undefined)
      }
    },
    Effect.scoped,
    Effect.uninterruptible,
    turn.withPermit
  )

  return { tree, refresh, stage, apply, tally }
})

/** A step's output files: the private folder it writes to, their check against its declaration, and the kept copy. */
import * as Effect from "effect/Effect"
import * as Digest from "../disk/Digest.ts"
import { join, parentOf } from "../disk/paths.ts"
import * as Snapshot from "../disk/Snapshot.ts"
import * as Tree from "../disk/Tree.ts"
import * as TreeDiff from "../disk/TreeDiff.ts"
import { Workspace } from "../disk/Workspace.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import { type IoFailed, MissingOutput } from "../report/Errors.ts"
import { type Warning, warning } from "../report/Warning.ts"
import { some } from "../report/wording.ts"

export interface Outputs {
  readonly folder: string
  readonly tree: Tree.Folder
}

/** Empty folders for steps. Making and removing one costs more than a trivial step, so untouched ones are lent again. */
export interface OutFolders {
  readonly borrow: (outputs: ReadonlyArray<string>) => Effect.Effect<string, IoFailed>
  readonly returnUntouched: (folder: string) => void
  /** Stands for the outputs of steps that have none. */
  readonly none: Effect.Effect<string, IoFailed>
}

export const makeOutFolders: Effect.Effect<OutFolders, never, Workspace> = Effect.gen(function* () {
  const { platform, scratch } = yield* Workspace
  const spare: Array<string> = []
  const make = (outputs: ReadonlyArray<string>) =>
    Effect.tap(scratch, (out) => platform.disk.makeFolders([out, ...outputs.map((path) => join(out, parentOf(path)))]))
  return {
    borrow: (outputs) =>
      Effect.suspend(() => (outputs.length === 0 && spare.length > 0 ? Effect.succeed(spare.pop()!) : make(outputs))),
    returnUntouched: (folder) => void spare.push(folder),
    none: yield* Effect.cached(make([]))
  }
})

const keptPrefix = "kept-"
const keptName = (step: string) => keptPrefix + Digest.hex(step).slice(0, 24)

const snapshot = (step: string, folder: string) =>
  Snapshot.take({ owner: step, slot: "outputs", folder, label: "", rules: Effect.succeed({}), keepContents: true })

/** Reads what a step wrote. What it did not declare is dropped, so that no other step comes to rely on it. */
export const collect = Effect.fnUntraced(function* (
  step: string,
  declared: ReadonlyArray<string>,
  folder: string,
  warn: (warning: Warning) => void
): Effect.fn.Return<Outputs, Failure, Workspace> {
  const { platform, state } = yield* Workspace
  state.delete(step, "outputs")
  const written = yield* snapshot(step, folder)
  const isMissing = (output: string) => {
    const kind = Tree.at(written.tree, output)?.kind
    return kind !== "other" && kind !== (output.endsWith("/") ? "folder" : "file")
  }
  yield* refuse([...written.faults, ...declared.filter(isMissing).map((output) => new MissingOutput({ step, output }))])

  const tree = TreeDiff.pick(written.tree, declared)
  const undeclared = TreeDiff.strays(written.tree, tree)
  for (const path of undeclared) yield* platform.disk.remove(join(folder, path))
  if (undeclared.length > 0) {
    warn(
      warning(
        "UndeclaredOutput",
        `Step "${step}" also wrote ${some(undeclared)}, which is dropped. Add it to \`outputs\` to keep it.`,
        { step }
      )
    )
  }
  for (const output of declared.filter((path) => Tree.leafCount(Tree.at(tree, path)!) === 0)) {
    warn(
      warning("EmptyOutput", `Step "${step}" left ${output} empty. It must write under \`out\` ($BXAGENTS_OUT).`, {
        step
      })
    )
  }
  return { folder, tree }
})

/** Moves outputs to where later builds find them. */
export const keep = Effect.fnUntraced(function* (
  step: string,
  outputs: Outputs
): Effect.fn.Return<Outputs, IoFailed, Workspace> {
  const { home, platform, readOnly } = yield* Workspace
  if (readOnly) return outputs
  const folder = join(home, keptName(step))
  yield* platform.disk.remove(folder)
  yield* platform.disk.rename(outputs.folder, folder)
  return { ...outputs, folder }
})

/** The kept outputs, if they are still exactly those with this digest. */
export const verifyKept = Effect.fnUntraced(function* (
  step: string,
  digest: Digest.Digest
): Effect.fn.Return<Outputs | undefined, IoFailed, Workspace> {
  const folder = join((yield* Workspace).home, keptName(step))
  const { tree } = yield* snapshot(step, folder)
  return tree.digest === digest ? { folder, tree } : undefined
})

/** Removes the kept outputs of all other steps. */
export const retainKept = Effect.fnUntraced(function* (
  steps: ReadonlyArray<string>
): Effect.fn.Return<void, IoFailed, Workspace> {
  const { home, platform } = yield* Workspace
  const known = new Set(steps.map(keptName))
  for (const name of yield* platform.disk.list(home)) {
    if (name.startsWith(keptPrefix) && !known.has(name)) yield* platform.disk.remove(join(home, name))
  }
})

/** One step's outputs among the user's own files, as a destination. A build owns only what `bxagents.outputs` lists. */
import * as Effect from "effect/Effect"
import { join, parentOf } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import * as Tree from "../files/Tree.ts"
import * as TreeDiff from "../files/TreeDiff.ts"
import { EditedOutput, OutdatedOutput, OutputConflict } from "../report/Errors.ts"
import { refuse } from "../report/Failure.ts"
import * as Claim from "./Claim.ts"
import type { Destination } from "./Destination.ts"
import * as Ledger from "./Ledger.ts"

/** Beyond this, looking at everything is as quick as picking the places out. */
const widestFocus = 50

const conflictWith = (step: string) => (rival: Ledger.Line) =>
  new OutputConflict({
    output: rival.path,
    owners: [`step "${rival.step}" of ${rival.config || "a program"}`, `step "${step}"`]
  })

const findOutdated = Effect.fnUntraced(function* (
  { isRight, ledgerFault, removals, writes }: Claim.Claim,
  actual: Tree.Folder
) {
  const outdated = removals.map((file) => new OutdatedOutput({ file, reason: "extra" }))
  for (const [file, node] of writes.flatMap(([path, written]) => Tree.filesAt(path, written))) {
    const present = Tree.at(actual, file)
    if (present?.kind === "file" && present.executable === node.executable && (yield* isRight(file, present.digest)))
      continue
    outdated.push(new OutdatedOutput({ file, reason: present === undefined ? "missing" : "changed" }))
  }
  if (outdated.length > 0 || ledgerFault === undefined) return outdated
  return [new OutdatedOutput({ file: Ledger.fileName, reason: ledgerFault })]
})

const findEdited = Effect.fnUntraced(function* (
  { removals, wasWritten, writes }: Claim.Claim,
  actual: Tree.Folder,
  step: string
) {
  const edited: Array<EditedOutput> = []
  for (const place of [...writes.map(([path]) => path), ...removals]) {
    const occupant = Tree.at(actual, place)
    if (occupant === undefined) continue
    for (const [file, node] of occupant.kind === "folder"
      ? Tree.descendants(occupant, place)
      : [[place, occupant] as const]) {
      if (node.kind === "other" || (node.kind === "file" && !(yield* wasWritten(file, node.digest))))
        edited.push(new EditedOutput({ file, step }))
    }
  }
  return edited
})

const removeEmptiedFolders = Effect.fnUntraced(function* (dropped: ReadonlyArray<string>, actual: Tree.Folder) {
  const { disk, root } = (yield* Run).platform
  for (let folder of new Set(dropped.map(parentOf))) {
    while (
      folder !== "" &&
      Tree.at(actual, folder)?.kind === "folder" &&
      (yield* disk.removeEmptyFolder(join(root, folder)))
    )
      folder = parentOf(folder)
  }
})

/** With `onlyChecks`, a sync fails for each file that it would change, instead of changing it. */
export const inProject = Effect.fnUntraced(function* (
  owner: Claim.Owner,
  onlyChecks: boolean
): Effect.fn.Return<Destination, never, Run> {
  const { force, platform, state } = yield* Run
  const { places, step } = owner
  const covers = (path: string) => Claim.covers(owner, path)
  return {
    folder: platform.root,
    key: places,
    rules: Effect.succeed({ admits: (path) => covers(path) && !/(^|\/)\.git$/.test(path), unlimited: true }),
    recordId: Ledger.id,
    ownsFolders: false,
    // The files are committed, and so have to be right on every disk.
    ignoresCase: Effect.succeed(true),
    compare: Effect.fnUntraced(function* (files, actual, isRecorded) {
      const strays = TreeDiff.strays(actual, files.tree)
      // After a sync, all that is there is listed, but for what were strays then. One of those may be wanted now.
      const earlierStrays = isRecorded ? state.getJson<Array<string>>(step, "strays", owner) : undefined
      const focus = earlierStrays && [
        ...new Set([...earlierStrays, ...strays, ...TreeDiff.missing(files.tree, actual).map(([path]) => path)])
      ]
      const claim = yield* Claim.make(owner, files, actual, focus && focus.length <= widestFocus ? focus : undefined)
      const { announce, confirm, dropped, removals, rivals, wasWritten, writes } = claim
      const eraser = { covers, wasWritten }

      if (!force) yield* refuse(rivals.map(conflictWith(step)))
      if (onlyChecks) {
        yield* refuse(yield* findOutdated(claim, actual))
        state.delete(step, "strays")
        return { files, writes: [], removals: [], eraser, before: Effect.void, after: Effect.void }
      }
      if (!force) yield* refuse(yield* findEdited(claim, actual, step))
      return {
        files,
        writes,
        removals,
        eraser,
        before: announce,
        after: Effect.gen(function* () {
          yield* removeEmptiedFolders(dropped, actual)
          yield* confirm
          state.setJson(step, "strays", strays, owner)
        })
      }
    })
  }
})

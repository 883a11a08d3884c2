/** Brings the outputs of users' steps into the outDir: with the app, or on their own where no `publish` follows. */
import * as Effect from "effect/Effect"
import { bare } from "../disk/paths.ts"
import { type Mount, placed } from "../disk/Stage.ts"
import { type ChangeSet, Target } from "../disk/Target.ts"
import * as Tree from "../disk/Tree.ts"
import * as TreeDiff from "../disk/TreeDiff.ts"
import { ownerOf, type Vertex } from "../graph/Plan.ts"
import type { Outcome, Task, TaskContext } from "../graph/Task.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import type { IoFailed } from "../report/Errors.ts"
import * as Layout from "./Layout.ts"
import { Project } from "./Project.ts"
import { mountsOf, type Selection, stageAll } from "./workflows/stage.ts"

/** What lies at the step's declared outputs, and is not in `wanted`. */
const leftovers = (actual: Tree.Folder, step: Vertex, wanted: Tree.Folder): Array<string> =>
  TreeDiff.strays(TreeDiff.pick(actual, step.outputs), wanted)

const stageOutputs = Effect.fnUntraced(function* (
  finished: ReadonlyArray<readonly [Vertex, Outcome]>,
  selection: Selection = { shadowed: [] }
): Effect.fn.Return<ChangeSet, Failure, Project | Target> {
  const { mayRemove, sources } = yield* Project
  const target = yield* Target
  const steps: Array<Vertex> = []
  const mounts: Array<Mount> = []
  for (const [step, { outputs }] of finished) {
    // A dry run has not run the step, and can only count the files that it declares.
    if (outputs?.tree === undefined) target.tally.written += step.outputs.filter((path) => !path.endsWith("/")).length
    else {
      steps.push(step)
      mounts.push({ owner: ownerOf(step), from: outputs.folder, at: "", tree: outputs.tree })
    }
  }

  const shared: Array<Tree.Folder> = []
  if (steps.some(({ outputs }) => outputs.some(Layout.isInApp))) {
    const { app } = yield* sources
    const claims = mounts.map(Layout.claimOf)
    yield* refuse(
      claims.flatMap((claim) => [...Layout.conflictsWithGenerated(claim, app), ...Layout.conflictsWithApp(claim, app)])
    )
    shared.push(Layout.generatedClaim(app).tree, ...(yield* mountsOf(selection)).map(placed))
  }
  const wanted = TreeDiff.unionAll([...shared, ...mounts.map(placed)])
  const actual = yield* target.tree
  const { writes } = yield* stageAll(mounts)
  return {
    writes,
    removals: steps.flatMap((step) => leftovers(actual, step, wanted)).filter(mayRemove)
  }
})

/** Stages the outputs of the steps that `publish` has waited for. */
export const stageWithApp = (
  { needs }: TaskContext,
  selection: Selection
): Effect.Effect<ChangeSet, Failure, Project | Target> =>
  Project.use(({ producers }) =>
    stageOutputs(
      producers.flatMap((step) => (gateKey(step) in needs ? [[step, needs[gateKey(step)]!] as const] : [])),
      selection
    )
  )

const gatePrefix = "gate "

/** The key under which `publish` needs a user's step. */
export const gateKey = ({ name }: Vertex): string => gatePrefix + name

export const gatesOf = ({ needs }: TaskContext): Array<Outcome> =>
  Object.entries(needs).flatMap(([key, outcome]) => (key.startsWith(gatePrefix) ? [outcome] : []))

/** The task, with its outputs landing as soon as it succeeds. */
export const alone = <A, R>(task: Task<A, R>): Task<A, R | Project | Target> => ({
  ...task,
  execute: (context) =>
    Effect.tap(task.execute(context), (outcome) =>
      Effect.flatMap(stageOutputs([[task, outcome]]), (changes) => Target.use(({ apply }) => apply(changes)))
    )
})

/** Removes the outputs of steps that could not follow the app, since they describe an app that is gone. */
export const withdraw = Effect.fnUntraced(function* (
  steps: ReadonlyArray<Vertex>
): Effect.fn.Return<void, IoFailed, Target> {
  const { apply, tree } = yield* Target
  const actual = yield* tree
  const removals = steps.flatMap(({ outputs }) => outputs.map(bare))
  yield* apply({ writes: [], removals: removals.filter((path) => Tree.at(actual, path) !== undefined) })
})

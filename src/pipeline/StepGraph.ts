/** Joins the built-in steps with the user's, refuses an unsafe graph, and picks the steps of one run. */
import * as Effect from "effect/Effect"
import { fromDefinition, type Services as StepServices } from "../graph/fromDefinition.ts"
import * as Plan from "../graph/Plan.ts"
import type { Task } from "../graph/Task.ts"
import { type BuildFailed, refuse } from "../report/Failure.ts"
import { InvalidConfig } from "../report/Errors.ts"
import * as builtin from "./builtin/index.ts"
import * as Landing from "./Landing.ts"
import * as Layout from "./Layout.ts"
import type { Services as ProjectServices } from "./Project.ts"
import type { Settings } from "./Settings.ts"

export type AnyTask = Task<unknown, ProjectServices | StepServices>

export interface StepGraph {
  /** Each after its needs. */
  readonly tasks: ReadonlyArray<AnyTask>
  readonly own: ReadonlySet<AnyTask>
  /** The names of `publish` and of all that need it. */
  readonly late: ReadonlySet<string>
}

const { publish } = builtin

const beforePublish: ReadonlyArray<AnyTask> = [
  builtin.scan,
  builtin.parse,
  builtin.resolveNames,
  builtin.checkDuplicates,
  builtin.skillContents,
  builtin.lint,
  builtin.cleanTarget,
  builtin.copyTree,
  builtin.writeConfig
]

/** What a step declares that cannot work at its place in the graph. */
const misplacements = (
  { check, name, outputs }: AnyTask,
  isLate: boolean,
  { file, outDir, platform }: Settings
): Array<InvalidConfig> => {
  const prefix = `${platform.label(outDir)}/`
  const rules = [
    [
      prefix.startsWith(".") && outputs.some((output) => output.startsWith(prefix)),
      "outputs",
      `These lie within the outDir already. Leave ${prefix} out.`
    ],
    [
      isLate && outputs.some(Layout.isInApp),
      "outputs",
      "A step that needs publish cannot write into the finished app/. Use a folder such as dist/."
    ],
    [
      isLate && check,
      "check",
      "`check` writes nothing, so it cannot run a step that needs publish. Remove one of the two."
    ]
  ] as const
  return rules
    .filter(([isBroken]) => isBroken)
    .map(([, key, reason]) => new InvalidConfig({ file, key: `steps[${JSON.stringify(name)}].${key}`, reason }))
}

export const make = Effect.fnUntraced(function* (
  settings: Settings,
  targets: ReadonlyArray<string>
): Effect.fn.Return<StepGraph, BuildFailed> {
  const own = settings.steps.map(({ code, definition }) => fromDefinition(definition, code))
  const all = [...beforePublish, publish, ...own]
  const late = Plan.withDependents(all, [publish.name])
  const misplaced = own.flatMap((step) => misplacements(step, late.has(step.name), settings))
  const conflicts = own.flatMap((step) =>
    step.outputs.length === 0 ? [] : Layout.conflictsWithGenerated(Layout.declaredClaim(step))
  )
  yield* refuse([...Plan.problems(all, targets), ...conflicts, ...misplaced])

  const ordered = Plan.inOrder(all)
  return {
    tasks: [...ordered.filter(({ name }) => !late.has(name)), ...ordered.filter(({ name }) => late.has(name))],
    own: new Set(own),
    late
  }
})

/** The named steps and what they need. */
export const only = ({ tasks }: StepGraph, names: Iterable<string>): Array<AnyTask> => {
  const chosen = Plan.withNeeds(tasks, names)
  return tasks.filter(({ name }) => chosen.has(name))
}

/** The steps of a build of `targets`, or of a full one without any. Every step before `publish` becomes its gate. */
export const select = (graph: StepGraph, targets: ReadonlyArray<string>): Array<AnyTask> => {
  const { late, own, tasks } = graph
  const automatic = tasks.filter(({ manual }) => !manual).map(({ name }) => name)
  let chosen = only(graph, targets.length === 0 ? automatic : targets)
  // Nothing enters the app but through publish, and so past every gate.
  const publishes = chosen.some((task) => task === publish || task.outputs.some(Layout.isInApp))
  if (publishes && targets.length > 0)
    chosen = only(graph, [...targets, publish.name, ...automatic.filter((name) => !late.has(name))])

  const gates = chosen.filter((task) => own.has(task) && !late.has(task.name))
  const needs = { ...publish.needs, ...Object.fromEntries(gates.map((gate) => [Landing.gateKey(gate), gate.name])) }
  return chosen.map((task) => {
    if (task === publish) return { ...publish, needs }
    return task.outputs.length > 0 && (!publishes || late.has(task.name)) ? Landing.alone(task) : task
  })
}

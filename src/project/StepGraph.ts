/** Joins the built-in steps with the user's, refuses an unsafe graph, and picks the steps of one run. */
import * as Effect from "effect/Effect"
import * as Layout from "../coldbox/layout.ts"
import * as Destination from "../destination/Destination.ts"
import { inOutDir } from "../destination/inOutDir.ts"
import { bare, contains, fold } from "../disk/paths.ts"
import { because, type Definition, type Outcome } from "../engine/Definition.ts"
import * as Plan from "../engine/Plan.ts"
import * as Files from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import { InvalidConfig } from "../report/Errors.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import { some } from "../report/wording.ts"
import { publish } from "./builtin.ts"
import { pipeline, type Services } from "./pipeline.ts"
import * as Places from "./Places.ts"
import { declaredFileCount, nothingChosen, type Publishing } from "./publishStep.ts"
import type { Settings } from "./Settings.ts"

export type AnyDefinition = Definition<Services>

export interface StepGraph {
  readonly settings: Settings
  readonly plan: Plan.Plan
  /** Each after its needs. */
  readonly steps: ReadonlyArray<AnyDefinition>
  /** The names of the user's steps. */
  readonly own: ReadonlySet<string>
  /** The names of `publish` and of all that wait for it. */
  readonly late: ReadonlySet<string>
  /** The step that gives the sources with all transforms applied. */
  readonly sources: string
  readonly places: Places.Places
  readonly publishing: Publishing
}

const writesApp = ({ inProject, outputs }: Plan.Vertex) => !inProject && outputs.some(Layout.isInApp)

/** What a step declares that cannot work at its place in the graph. */
const misplacements = (
  step: AnyDefinition,
  isLate: boolean,
  { file, outDir, platform, preserve }: Settings
): Array<InvalidConfig> => {
  const { check, gate, inProject, name, outputs } = step
  if (outputs.length === 0 && !check) return []
  const prefix = `${platform.label(outDir)}/`
  const rules = [
    [
      !inProject && prefix.startsWith(".") && outputs.some((output) => output.startsWith(prefix)),
      "outputs",
      `These lie within the outDir already. Leave ${prefix} out.`
    ],
    [
      !inProject && outputs.some((output) => preserve.some((path) => contains(fold(path), fold(output)))),
      "outputs",
      "These lie in `preserve`, which no build touches. Give another place."
    ],
    [
      isLate && writesApp(step),
      "outputs",
      "A step that waits for publish cannot write into the finished app/. Use a folder such as dist/."
    ],
    [
      !gate && writesApp(step),
      "gate",
      "What goes into app/ lands with the app, so publish has to wait for it. Remove `gate: false`, or use a folder such as dist/."
    ],
    [
      isLate && check,
      "check",
      "`check` writes nothing, so it cannot run a step that waits for publish. Remove one of the two."
    ]
  ] as const
  return rules
    .filter(([isBroken]) => isBroken)
    .map(([, key, reason]) => new InvalidConfig({ file, key: `steps[${JSON.stringify(name)}].${key}`, reason }))
}

export const make = Effect.fnUntraced(function* (
  settings: Settings,
  targets: ReadonlyArray<string>
): Effect.fn.Return<StepGraph, Failure> {
  const publishing = nothingChosen()
  const builtins = pipeline(settings, publishing)
  const own =
    settings.steps.length === 0
      ? []
      : settings.steps.map((yield* Effect.promise(() => import("../engine/fromOptions.ts"))).fromOptions)
  const plan = yield* Plan.make([...builtins.steps, ...own])
  const late = Plan.withDependents(plan, [publish.name])
  const places = yield* Places.locate(settings, own)
  const realOutputs = ({ inProject, name, outputs }: Plan.Vertex) =>
    inProject ? [...places.get(name)!.values()] : outputs
  const claims =
    settings.app === undefined
      ? []
      : own.filter(writesApp).map((step) => Files.reserved(Plan.ownerOf(step), step.outputs))
  yield* refuse([
    ...Plan.problems(plan, targets, realOutputs),
    ...claims.flatMap((claim) => Files.merge([...Layout.reserved(Tree.empty), claim]).conflicts),
    ...own.flatMap((step) => misplacements(step, late.has(step.name), settings))
  ])

  const steps = plan.steps.toSorted((a, b) => Number(late.has(a.name)) - Number(late.has(b.name)))
  return {
    settings,
    plan,
    steps,
    own: new Set(own.map(({ name }) => name)),
    late,
    sources: builtins.sources,
    places,
    publishing
  }
})

/** The named steps and what they wait for. */
export const only = ({ plan, steps }: StepGraph, names: Iterable<string>): Array<AnyDefinition> => {
  const chosen = Plan.withNeeds(plan, names)
  return steps.filter(({ name }) => chosen.has(name))
}

/** The steps of a build of `targets`, or of a full one without any. `publish` comes after every gate among them. */
export const select = (graph: StepGraph, targets: ReadonlyArray<string>): Array<AnyDefinition> => {
  const { late, own, publishing, settings, steps } = graph
  const automatic = steps.filter(({ manual, name }) => !manual || settings.builtins.includes(name))
  const isGate = ({ gate, name }: AnyDefinition) => gate && own.has(name) && !late.has(name)
  let chosen = only(graph, targets.length === 0 ? automatic.map(({ name }) => name) : targets)
  // Nothing enters the app but through publish, and so past every gate.
  const publishes = chosen.some((step) => step.name === publish.name || writesApp(step))
  if (publishes && targets.length > 0)
    chosen = only(graph, [...targets, publish.name, ...automatic.filter(isGate).map(({ name }) => name)])

  const inOutDirOf = (all: ReadonlyArray<AnyDefinition>) =>
    all.filter(({ inProject, outputs }) => !inProject && outputs.length > 0)
  const gates = publishes ? chosen.filter(isGate) : []
  publishing.gates = inOutDirOf(gates)
  publishing.except = inOutDirOf(chosen.filter((step) => !isGate(step))).flatMap(({ outputs }) => outputs)
  publishing.unselected =
    targets.length === 0
      ? undefined
      : inOutDirOf(steps.filter((step) => !chosen.includes(step))).flatMap(({ outputs }) => outputs)
  return chosen.map((step) => (step.name === publish.name ? { ...step, after: gates.map(({ name }) => name) } : step))
}

export const restoredReason = (paths: ReadonlyArray<string>): string => `${some(paths)} lost or altered`

/** Makes a step's own part of the outDir equal to `request`'s files. */
export const syncOutputs = (
  { preserve }: Settings,
  { outputs }: Plan.Vertex,
  request: Destination.Request
): Effect.Effect<Destination.Synced, Failure, Destination.Services> =>
  Effect.flatMap(inOutDir({ only: outputs.map(bare), preserve }), (destination) =>
    Destination.sync(destination, request)
  )

/** Most projects have no outputs among their own files, and never load this. */
export const projectOutputs: Effect.Effect<typeof import("./projectOutputs.ts")> = Effect.promise(
  () => import("./projectOutputs.ts")
)

/** `outDir` says whether outputs land there at all, and `onlyChecks` that those in the project are only compared. */
export const withLanding =
  (
    { places, publishing, settings }: StepGraph,
    { onlyChecks, outDir }: { readonly onlyChecks: boolean; readonly outDir: boolean }
  ) =>
  (step: AnyDefinition): AnyDefinition => {
    if (!step.inProject && (!outDir || step.outputs.length === 0 || publishing.gates.includes(step))) return step
    const land = Effect.fnUntraced(function* (outcome: Outcome): Effect.fn.Return<Outcome, Failure, Services> {
      if (outcome.isPending === true) return outcome
      const request = { step: step.name, id: outcome.digest, files: outcome.files }
      const { written } = yield* step.inProject
        ? Effect.flatMap(projectOutputs, ({ syncStep }) => syncStep({ settings, places, onlyChecks }, request))
        : syncOutputs(settings, step, request)
      return outcome.status === "fresh" && written.length > 0
        ? { ...outcome, status: "restored", reason: because(restoredReason(written)) }
        : outcome
    })
    return { ...step, execute: (turn) => Effect.flatMap(step.execute(turn), land) }
  }

/** The steps of a run that writes nothing. One that waits for an outdated output in the project is blocked. */
export const forReading = (graph: StepGraph, names: Iterable<string>): Array<AnyDefinition> =>
  only(graph, names).map(withLanding(graph, { onlyChecks: true, outDir: false }))

/** What a dry run adds for the steps that it did not run. */
export const pendingFileCount = (steps: ReadonlyArray<Plan.Vertex>, outcomes: ReadonlyMap<string, Outcome>): number =>
  steps.reduce((sum, step) => sum + (outcomes.get(step.name)?.isPending === true ? declaredFileCount(step) : 0), 0)

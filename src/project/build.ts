import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import { requestFor, Syncs } from "../destination/Destination.ts"
import * as Ledger from "../destination/Ledger.ts"
import { Run } from "../disk/Run.ts"
import { sharedOwner } from "../disk/State.ts"
import type * as Engine from "../engine/Engine.ts"
import * as Kept from "../engine/Kept.ts"
import { Session } from "../engine/Session.ts"
import type { ErrorOf, ServicesOf } from "../engine/Step.ts"
import * as Files from "../files/Files.ts"
import type { BuildReport } from "../report/BuildReport.ts"
import { type BuildFailed, errorsOf } from "../report/Failure.ts"
import { publish } from "./builtin.ts"
import type { AnyConfig, Given, Nested, Part, PartsOf, SkillsSource } from "./Config.ts"
import { open, type RunOptions } from "./open.ts"
import { conclude, reportOn, runSteps } from "./run.ts"
import * as Settings from "./Settings.ts"
import * as StepGraph from "./StepGraph.ts"

export interface BuildOptions extends RunOptions {
  /** Runs only these steps and what they need. */
  readonly targets?: ReadonlyArray<string> | undefined
  /** Trusts neither the state nor a cache, and sets aside what is in the way of outputs in the project. */
  readonly force?: boolean | undefined
  /** Changes nothing and runs no user's step, but reports what a build would do. */
  readonly dryRun?: boolean | undefined
  /** Changes nothing outside the outDir, and fails for each output in the project that is out of date. */
  readonly check?: boolean | undefined
}

/** What a run of the steps `S` needs: their services, less those that the config's `layer` provides. */
export type Needed<S, Provided, LayerNeeds> =
  | FileSystem.FileSystem
  | Path.Path
  | Exclude<ServicesOf<S>, Provided>
  | LayerNeeds

export type Build<S, Provided, LayerError, LayerNeeds, A = BuildReport> = Effect.Effect<
  A,
  BuildFailed<ErrorOf<S> | LayerError>,
  Needed<S, Provided, LayerNeeds>
>

/** A function that takes a config and runs its steps, and so has their errors and services. */
export type Command<Options, A = BuildReport> = <
  Steps extends Nested<Part> = never,
  From extends Part | SkillsSource = never,
  Transforms extends Part = never,
  Provided = never,
  LayerError = never,
  LayerNeeds = never
>(
  config?: Given<Steps, From, Transforms, Provided, LayerError, LayerNeeds>,
  options?: Options
) => Build<PartsOf<Steps, From, Transforms>, Provided, LayerError, LayerNeeds, A>

/** Forgets the steps that are gone from the config. */
const tidyUp = Effect.fnUntraced(function* ({ steps }: StepGraph.StepGraph) {
  const names = new Set(steps.map(({ name }) => name))
  ;(yield* Run).state.retain((owner) => names.has(owner) || owner.startsWith(sharedOwner))
  yield* Kept.retainSteps([...names])
})

/** The outputs of a step that could not follow the app describe an app that is gone. */
const withdraw = (
  { late, settings }: StepGraph.StepGraph,
  steps: ReadonlyArray<StepGraph.AnyDefinition>,
  { outcomes }: Engine.Results
) =>
  Effect.forEach(
    outcomes.has(publish.name)
      ? steps.filter(
          ({ inProject, name, outputs }) => late.has(name) && !outcomes.has(name) && !inProject && outputs.length > 0
        )
      : [],
    (step) => StepGraph.syncOutputs(settings, step, requestFor(step.name, Files.empty))
  )

const removeOrphans = Effect.fnUntraced(function* ({ places, settings }: StepGraph.StepGraph, onlyChecks: boolean) {
  const { platform } = settings
  if ((yield* platform.stat(platform.resolve(Ledger.fileName))) === undefined) return
  yield* (yield* StepGraph.projectOutputs).removeOrphans({ settings, places, onlyChecks })
})

const runBuild = Effect.fnUntraced(function* (
  config: AnyConfig,
  { check = false, dryRun = false, targets = [], ...options }: BuildOptions
) {
  const settings = yield* Settings.resolve(config)
  const graph = yield* StepGraph.make(settings, targets)
  const steps = StepGraph.select(graph, targets).map(StepGraph.withLanding(graph, { onlyChecks: check, outDir: true }))
  const opened = yield* open(graph, { ...options, readOnly: dryRun, dryRun })
  return yield* Effect.gen(function* () {
    const results = yield* runSteps(graph, steps)
    const isFull = targets.length === 0
    // Only after the steps, so that a step which was renamed takes its files over instead.
    const mayRemoveOrphans = isFull && results.errors.every(({ _tag }) => _tag === "OutdatedOutput")
    const laterErrors = yield* Effect.all([
      withdraw(graph, steps, results),
      mayRemoveOrphans ? removeOrphans(graph, check) : Effect.void
    ]).pipe(Effect.match({ onSuccess: () => [], onFailure: errorsOf }))
    if (dryRun) (yield* Syncs).tally.written += StepGraph.pendingFileCount(steps, results.outcomes)
    else yield* tidyUp(graph)
    if (isFull && results.errors.length === 0) yield* (yield* Session).looseFiles.forgetIfUnused
    return yield* reportOn(graph, opened, results, laterErrors)
  }).pipe(Effect.provideContext(opened.services))
})

/**
 * Builds the project. It reads no config file, and never prints, exits or changes directory.
 *
 * @example
 * ```ts
 * import { build } from "bxagents"
 * import { layer } from "bxagents/node"
 * import { Effect } from "effect"
 *
 * export const written = build({ root: "my-project" }).pipe(
 *   Effect.map((report) => report.written),
 *   Effect.provide(layer)
 * )
 * ```
 */
export const build: Command<BuildOptions> = Effect.fn("bxagents.build")(
  (config: object = {}, options: BuildOptions = {}) => conclude<never>()(runBuild(config, options))
)

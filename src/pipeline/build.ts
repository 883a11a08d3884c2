import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import { Workspace } from "../disk/Workspace.ts"
import { retainKept } from "../graph/Outputs.ts"
import type { AnyStep, ErrorOf, ServicesOf } from "../graph/Step.ts"
import type { BuildReport } from "../report/BuildReport.ts"
import { type BuildFailed, makeReport } from "../report/Failure.ts"
import { publish } from "./builtin/index.ts"
import type { AnyConfig, Config } from "./Config.ts"
import { withdraw } from "./Landing.ts"
import { conclude, environmentOf, run, type RunOptions } from "./run.ts"
import * as Settings from "./Settings.ts"
import * as StepGraph from "./StepGraph.ts"

export interface BuildOptions extends RunOptions {
  /** Runs only these steps and what they need. */
  readonly targets?: ReadonlyArray<string> | undefined
  /** Trusts neither the state nor a cache: reads every file and runs every step. */
  readonly force?: boolean | undefined
  /** Changes nothing and runs no user's step, but reports what a build would do. */
  readonly dryRun?: boolean | undefined
}

/** A run of a config's steps: it has their errors, and needs their services less those that its `layer` provides. */
export type Build<S, Provided, LayerError, LayerNeeds> = Effect.Effect<
  BuildReport,
  BuildFailed<ErrorOf<S> | LayerError>,
  FileSystem.FileSystem | Path.Path | Exclude<ServicesOf<S>, Provided> | LayerNeeds
>

/** Forgets the steps that are gone from the config. */
const tidyUp = Effect.fnUntraced(function* ({ own, tasks }: StepGraph.StepGraph) {
  const { state } = yield* Workspace
  const names = new Set(tasks.map(({ name }) => name))
  state.retain((owner) => names.has(owner))
  yield* Effect.ignore(retainKept([...own].filter(({ outputs }) => outputs.length > 0).map(({ name }) => name)))
})

const runBuild = Effect.fnUntraced(function* (
  config: AnyConfig,
  { dryRun = false, force = false, targets = [], ...options }: BuildOptions
) {
  const settings = yield* Settings.resolve(config, environmentOf(options))
  const graph = yield* StepGraph.make(settings, targets)
  const tasks = StepGraph.select(graph, targets)
  const producers = tasks.filter(({ outputs }) => outputs.length > 0)
  const mode = { readOnly: dryRun, dryRun, force, partial: targets.length > 0, producers }
  const { report, results, services } = yield* run(config, settings, tasks, { ...options, ...mode })
  if (dryRun) return report()

  yield* Effect.provideContext(tidyUp(graph), services)
  const stranded = producers.filter(({ name }) => graph.late.has(name) && !results.outcomes.has(name))
  if (!results.outcomes.has(publish.name) || stranded.length === 0) return report()
  return yield* Effect.match(Effect.provideContext(withdraw(stranded), services), {
    onSuccess: report,
    onFailure: (error) => makeReport({ ...report(), errors: [...results.errors, error] })
  })
})

/** Builds the app. It reads no config file, and never prints, exits or changes directory. */
export const build = <S extends AnyStep = never, Provided = never, LayerError = never, LayerNeeds = never>(
  config: Config<S, Provided, LayerError, LayerNeeds> = {},
  options: BuildOptions = {}
): Build<S, Provided, LayerError, LayerNeeds> =>
  conclude<ErrorOf<S> | LayerError>()(runBuild(config, options)).pipe(Effect.withSpan("bxagents.build"))

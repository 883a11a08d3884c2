/** Sets up one run of the engine on a project, for `build`, `check` and `list` alike. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { Target } from "../disk/Target.ts"
import * as Engine from "../graph/Engine.ts"
import { makeOutFolders } from "../graph/Outputs.ts"
import type { Vertex } from "../graph/Plan.ts"
import { Session } from "../graph/Session.ts"
import type { BuildEvent } from "../report/BuildEvent.ts"
import type { BuildReport } from "../report/BuildReport.ts"
import { type BuildFailed, type Failure, makeReport, reportOf, settle } from "../report/Failure.ts"
import type { AnyConfig } from "./Config.ts"
import * as Project from "./Project.ts"
import type { Environment, Settings } from "./Settings.ts"
import type { AnyTask } from "./StepGraph.ts"
import * as Uncaught from "./Uncaught.ts"

export interface RunOptions {
  /** Hears of progress and of commands' output. */
  readonly onEvent?: ((event: BuildEvent) => void) | undefined
  /** Where `env` and the cache's variables come from. Default: `process.env`. */
  readonly environment?: Environment | undefined
}

export interface Mode {
  readonly readOnly: boolean
  readonly dryRun?: boolean
  readonly force?: boolean
  readonly partial?: boolean
  readonly producers: ReadonlyArray<Vertex>
}

export interface Run {
  readonly results: Engine.Results
  /** The project, which stays open until the scope closes. */
  readonly services: Context.Context<Project.Services>
  /** The report as things stand. */
  readonly report: () => BuildReport
}

export const environmentOf = (options: RunOptions): Environment => options.environment ?? process.env

export const run = Effect.fnUntraced(function* (
  config: AnyConfig,
  settings: Settings,
  tasks: ReadonlyArray<AnyTask>,
  { dryRun = false, force = false, partial = false, producers, readOnly, ...options }: Mode & RunOptions
): Effect.fn.Return<Run, Failure, FileSystem.FileSystem | Scope.Scope> {
  const emit = options.onEvent ?? (() => {})
  const onWait = () => emit({ _tag: "Waiting" })
  const services = yield* Project.open(settings, { readOnly, distrustsState: force, onWait, producers, partial })
  const outer = Context.merge(yield* Effect.context<FileSystem.FileSystem | Scope.Scope>(), services)

  // The types of `build` have made sure that the caller provides what the layer needs.
  const layer = config.layer as Layer.Layer<never, unknown> | undefined
  const cache = Effect.flatMap(
    Effect.promise(() => import("../graph/cache/Cache.ts")),
    (Cache) => Cache.make(settings.cache)
  )
  const session = Session.of({
    dryRun,
    emit,
    environment: environmentOf(options),
    services:
      layer === undefined
        ? Effect.succeed(Context.empty())
        : yield* Effect.cached(Effect.provideContext(Layer.build(layer), outer)),
    cache: yield* Effect.cached(Effect.provideContext(cache, outer)),
    ownFolders: [settings.outDir, settings.cache.dir],
    outFolders: yield* Effect.provideContext(makeOutFolders, services)
  })

  const withCode = new Set(
    settings.steps.flatMap(({ definition }) => (definition.run === undefined ? [] : [definition.name]))
  )
  const results = yield* Uncaught.guard(withCode, (overhear) =>
    Engine.run(tasks, settings.concurrency, (event) => {
      overhear(event)
      emit(event)
    })
  ).pipe(Effect.provideContext(Context.add(services, Session, session)))
  const warnings = results.warnings.filter(({ _tag }) => !settings.ignoreWarnings.includes(_tag))
  const report = () =>
    makeReport({ ...Context.get(services, Target).tally, steps: results.steps, errors: results.errors, warnings })
  return { results, services, report }
})

/** Ends a run: whatever went wrong, before the first step or in one, comes as one `BuildFailed` with the report. */
export const conclude =
  <E>() =>
  <R>(
    running: Effect.Effect<BuildReport, Failure, R>
  ): Effect.Effect<BuildReport, BuildFailed<E>, Exclude<R, Scope.Scope>> =>
    Effect.scoped(running).pipe(
      Effect.catch((failure) => Effect.succeed(reportOf(failure))),
      Effect.flatMap(settle<E>)
    )

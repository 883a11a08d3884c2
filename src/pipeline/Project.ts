/** What the built-in workflows work on: one project, with its outDir held for as long as the scope lasts. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import type * as Path from "effect/Path"
import type * as Scope from "effect/Scope"
import * as Target from "../disk/Target.ts"
import * as Workspace from "../disk/Workspace.ts"
import type { Vertex } from "../graph/Plan.ts"
import type { Failure } from "../report/Failure.ts"
import type { IoFailed } from "../report/Errors.ts"
import type { AnyConfig } from "./Config.ts"
import { isInApp } from "./Layout.ts"
import * as Settings from "./Settings.ts"
import * as Sources from "./Sources.ts"

export class Project extends Context.Service<
  Project,
  {
    readonly settings: Settings.Settings
    /** Read once, so that every step sees the same project. */
    readonly sources: Effect.Effect<Sources.Sources, IoFailed>
    /** The users' steps that have outputs in this run. */
    readonly producers: ReadonlyArray<Vertex>
    /** A partial build leaves all outside `app/` alone. */
    readonly mayRemove: (path: string) => boolean
    /** The outputs of all steps, in a partial build: it leaves those that it does not run as they are. */
    readonly spared: ReadonlyArray<string>
  }
>()("bxagents/pipeline/Project") {}

export type Services = Project | Workspace.Workspace | Target.Target

export interface Options extends Omit<Workspace.Options, "outDir">, Pick<Project["Service"], "producers"> {
  readonly partial: boolean
}

export const open = Effect.fnUntraced(function* (
  settings: Settings.Settings,
  { partial, producers, ...options }: Options
): Effect.fn.Return<Context.Context<Services>, Failure, FileSystem.FileSystem | Scope.Scope> {
  const workspace = yield* Workspace.open(settings.platform, { ...options, outDir: settings.outDir })
  const within = Effect.provideService(Workspace.Workspace, workspace)
  const sources = yield* Effect.cached(within(Sources.read(settings, "scan")))
  return Context.make(Workspace.Workspace, workspace).pipe(
    Context.add(Target.Target, yield* within(Target.make("publish"))),
    Context.add(Project, {
      settings,
      sources,
      producers,
      mayRemove: (path) => !partial || isInApp(path),
      spared: partial ? settings.steps.flatMap(({ definition }) => definition.outputs ?? []) : []
    })
  )
})

/** For calling the workflows one by one. The config's `steps` play no part. */
export const layer = (config: AnyConfig = {}): Layer.Layer<Services, Failure, FileSystem.FileSystem | Path.Path> =>
  Layer.effectContext(
    Effect.flatMap(Settings.resolve(config, {}), (settings) =>
      open(settings, { readOnly: false, distrustsState: false, onWait: () => {}, producers: [], partial: false })
    )
  )

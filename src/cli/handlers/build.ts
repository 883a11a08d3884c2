import * as Effect from "effect/Effect"
import type { LoadedConfig } from "../../node/config/loadConfig.ts"
import type { DiskServices } from "../../node/diskLayer.ts"
import * as Build from "../../pipeline/build.ts"
import { origin } from "../../pipeline/Config.ts"
import type { BuildReport } from "../../report/BuildReport.ts"
import type { Flags, Handler } from "../Handler.ts"
import * as Invocation from "../Invocation.ts"
import * as Progress from "../progress.ts"
import { buildSummary } from "../render/summary.ts"

export interface Options extends Flags, Pick<Build.BuildOptions, "targets" | "force" | "dryRun"> {
  readonly explain?: boolean
}

export const showBuild = Effect.fnUntraced(function* (
  { screen, show }: Invocation.Invocation,
  { finish }: Progress.Progress,
  { dryRun = false, explain = false }: Options,
  report: BuildReport,
  prefix: string = ""
): Effect.fn.Return<void, never, DiskServices> {
  const ms = finish()
  const { paint } = screen.result
  const reasons = explain
    ? (yield* Effect.promise(() => import("../render/explanation.ts"))).explanation(report.steps, paint)
    : []
  yield* show(report, () => [...reasons, prefix + buildSummary(report, { dryRun, ms }, paint)])
})

/** Only a config file brings steps of the user's, and with them a use for the rest of Node's services. */
const buildProject = Effect.fnUntraced(function* (config: LoadedConfig, options: Build.BuildOptions) {
  if (config[origin] === undefined) return yield* Build.build({ root: config.root }, options)
  const { layer } = yield* Effect.promise(() => import("../../node/layer.ts"))
  return yield* Effect.provide(Build.build(config, options), layer)
})

export const build: Handler<Options, DiskServices> = Effect.fnUntraced(function* (options) {
  const invocation = yield* Invocation.make(options)
  const progress = yield* Progress.make(invocation.screen)
  const report = yield* invocation.report((config) => buildProject(config, { ...options, onEvent: progress.onEvent }))
  yield* showBuild(invocation, progress, options, report)
  yield* Invocation.verdict(report)
}, Effect.scoped)

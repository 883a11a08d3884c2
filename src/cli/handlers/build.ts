import * as Effect from "effect/Effect"
import type { LoadedConfig } from "../../node/config/loadConfig.ts"
import type { DiskServices } from "../../node/diskLayer.ts"
import * as Build from "../../project/build.ts"
import { origin } from "../../project/Config.ts"
import type { BuildReport } from "../../report/BuildReport.ts"
import type { Flags, Handler } from "../Handler.ts"
import * as Invocation from "../Invocation.ts"
import * as Progress from "../progress.ts"
import { buildSummary } from "../render/summary.ts"

export interface Options extends Flags, Pick<Build.BuildOptions, "targets" | "force" | "dryRun" | "check"> {
  readonly format?: Invocation.Format
  readonly explain?: boolean
}

export const showBuild = Effect.fnUntraced(function* (
  { screen, show, showAs }: Invocation.Invocation,
  { finish }: Progress.Progress,
  { dryRun = false, explain = false, format = "text", json = false }: Options,
  report: BuildReport,
  prefix: string = ""
): Effect.fn.Return<void, never, DiskServices> {
  const ms = finish()
  const { paint } = screen.result
  const reasons = explain
    ? (yield* Effect.promise(() => import("../render/explanation.ts"))).explanation(report.steps, paint)
    : []
  const lines = () => [...reasons, prefix + buildSummary(report, { dryRun, ms }, paint)]
  yield* json || format === "text" ? show(report, lines) : showAs(format, report, lines())
})

/** Only a config file brings steps of the user's, and with them a use for the rest of Node's services. */
const buildProject = Effect.fnUntraced(function* (config: LoadedConfig, options: Build.BuildOptions) {
  if (config[origin] === undefined) return yield* Build.build({ root: config.root }, options)
  const { layer } = yield* Effect.promise(() => import("../../node/layer.ts"))
  return yield* Effect.provide(Build.build(config, options), layer)
})

export const build: Handler<Options, DiskServices> = Effect.fnUntraced(function* (options) {
  const invocation = yield* Invocation.make(options, (options.format ?? "text") !== "text")
  const progress = yield* Progress.make(invocation.screen)
  const report = yield* invocation.report((config) => buildProject(config, { ...options, onEvent: progress.onEvent }))
  yield* showBuild(invocation, progress, options, report)
  yield* Invocation.verdict(report)
}, Effect.scoped)

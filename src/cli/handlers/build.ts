import type { NodeServices } from "@effect/platform-node/NodeServices"
import * as Effect from "effect/Effect"
import * as Build from "../../pipeline/build.ts"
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
): Effect.fn.Return<void, never, NodeServices> {
  const ms = finish()
  const { paint } = screen.result
  const reasons = explain
    ? (yield* Effect.promise(() => import("../render/explanation.ts"))).explanation(report.steps, paint)
    : []
  yield* show(report, () => [...reasons, prefix + buildSummary(report, { dryRun, ms }, paint)])
})

export const build: Handler<Options> = Effect.fnUntraced(function* (options) {
  const invocation = yield* Invocation.make(options)
  const progress = yield* Progress.make(invocation.screen)
  const report = yield* invocation.report((config) => Build.build(config, { ...options, onEvent: progress.onEvent }))
  yield* showBuild(invocation, progress, options, report)
  yield* Invocation.verdict(report)
}, Effect.scoped)

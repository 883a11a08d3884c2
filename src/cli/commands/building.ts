/** The commands that change the outDir. */
import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import * as Build from "../../pipeline/build.ts"
import * as Clean from "../../pipeline/clean.ts"
import { type BuildReport, reportOf } from "../../report/BuildReport.ts"
import { counted } from "../../report/wording.ts"
import * as Invocation from "../Invocation.ts"
import * as Progress from "../progress.ts"
import { buildSummary, explanation } from "../render/summary.ts"
import { root, toggle } from "./root.ts"
import type { Subcommand } from "./Subcommand.ts"

const targets = Argument.String("step").pipe(
  Argument.withDescription("Only these steps and what they need"),
  Argument.variadic()
)
const explain = toggle("explain", "Say why each step ran")

const showBuild =
  (
    { screen, show }: Invocation.Invocation,
    { finish }: Progress.Progress,
    options: { readonly explain: boolean; readonly dryRun?: boolean }
  ) =>
  (report: BuildReport) => {
    const ms = finish()
    const { paint } = screen.result
    return show(report, () => [
      ...(options.explain ? explanation(report.steps, paint) : []),
      buildSummary(report, { dryRun: options.dryRun ?? false, ms }, paint)
    ])
  }

export const build: Subcommand<"build"> = Command.make(
  "build",
  {
    targets,
    force: toggle("force", "Run every step, trusting no state or cache"),
    dryRun: toggle("dry-run", "Say what would be done, and change nothing"),
    explain
  },
  Effect.fnUntraced(function* (options) {
    const invocation = yield* Invocation.make(yield* root)
    const progress = yield* Progress.make(invocation.screen)
    const report = yield* invocation.report((config) => Build.build(config, { ...options, onEvent: progress.onEvent }))
    yield* showBuild(invocation, progress, options)(report)
    yield* Invocation.verdict(report)
  }, Effect.scoped)
).pipe(
  Command.withDescription("Build the app, redoing only what changed"),
  Command.withExamples([
    { command: "bxagents build --explain", description: "Build, and see why each step ran" },
    { command: "bxagents build deploy", description: "Run one step and what it needs" }
  ])
)

export const watch: Subcommand<"watch"> = Command.make(
  "watch",
  { targets, explain },
  Effect.fnUntraced(function* (options) {
    const invocation = yield* Invocation.make(yield* root)
    const progress = yield* Progress.make(invocation.screen)
    const Watch = yield* Effect.promise(() => import("../../node/watch.ts"))
    const show = showBuild(invocation, progress, options)
    invocation.screen.log.print(invocation.screen.log.paint("dim", "Watching. Press Ctrl-C to stop."))
    yield* Watch.watch(invocation.load, { targets: options.targets, onEvent: progress.onEvent }).pipe(
      Stream.runForEach(show),
      Effect.catch((error) => Effect.andThen(show(reportOf(error)), Effect.fail(new Invocation.Unsuccessful())))
    )
  }, Effect.scoped)
).pipe(
  Command.withDescription("Build on every change"),
  Command.withExamples([{ command: "bxagents watch --json", description: "Print one line of JSON for each build" }])
)

export const clean: Subcommand<"clean"> = Command.make(
  "clean",
  {},
  Effect.fnUntraced(function* () {
    const invocation = yield* Invocation.make(yield* root)
    const { onEvent } = yield* Progress.make(invocation.screen)
    const report = yield* invocation.report((config) => Clean.clean(config, { onEvent }))
    yield* invocation.conclude(report, () => [`Removed ${counted(report.removed, "file")}.`])
  }, Effect.scoped)
).pipe(
  Command.withDescription("Remove the outDir, if bxagents made it"),
  Command.withExamples([{ command: "bxagents clean --root apps/support", description: "Clean another project" }])
)

import * as Effect from "effect/Effect"
import type { Command } from "./build.ts"
import { checkDuplicates, lint } from "./builtin.ts"
import type { AnyConfig } from "./Config.ts"
import { open, type RunOptions } from "./open.ts"
import { conclude, reportOn, runSteps } from "./run.ts"
import * as Settings from "./Settings.ts"
import * as StepGraph from "./StepGraph.ts"

const runCheck = Effect.fnUntraced(function* (config: AnyConfig, options: RunOptions) {
  const graph = yield* StepGraph.make(yield* Settings.resolve(config), [])
  const names = [checkDuplicates, lint, ...graph.steps.filter((step) => step.check)].map(({ name }) => name)
  const opened = yield* open(graph, { ...options, readOnly: true })
  return yield* Effect.provideContext(
    Effect.flatMap(runSteps(graph, StepGraph.forReading(graph, names)), (results) => reportOn(graph, opened, results)),
    opened.services
  )
})

/**
 * Validates and lints the project, and runs the steps with `check: true`. It writes nothing in the project.
 *
 * @example
 * ```ts
 * import { check } from "bxagents"
 * import { Effect } from "effect"
 *
 * export const warnings = Effect.map(check({ root: "my-project" }), (report) => report.warnings)
 * ```
 */
export const check: Command<RunOptions> = Effect.fn("bxagents.check")((config: object = {}, options: RunOptions = {}) =>
  conclude<never>()(runCheck(config, options))
)

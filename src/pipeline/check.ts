import * as Effect from "effect/Effect"
import type { AnyStep, ErrorOf } from "../graph/Step.ts"
import * as builtin from "./builtin/index.ts"
import type { Build } from "./build.ts"
import type { AnyConfig, Config } from "./Config.ts"
import { conclude, environmentOf, run, type RunOptions } from "./run.ts"
import * as Settings from "./Settings.ts"
import * as StepGraph from "./StepGraph.ts"

const runCheck = Effect.fnUntraced(function* (config: AnyConfig, options: RunOptions) {
  const settings = yield* Settings.resolve(config, environmentOf(options))
  const graph = yield* StepGraph.make(settings, [])
  const checks = [builtin.checkDuplicates, builtin.lint, ...graph.tasks.filter((task) => task.check)]
  const tasks = StepGraph.only(
    graph,
    checks.map(({ name }) => name)
  )
  const producers = StepGraph.select(graph, []).filter(({ outputs }) => outputs.length > 0)
  return (yield* run(config, settings, tasks, { ...options, readOnly: true, producers })).report()
})

/** Validates and lints the project, and runs the steps with `check: true`. It writes nothing in the project. */
export const check = <S extends AnyStep = never, Provided = never, LayerError = never, LayerNeeds = never>(
  config: Config<S, Provided, LayerError, LayerNeeds> = {},
  options: RunOptions = {}
): Build<S, Provided, LayerError, LayerNeeds> =>
  conclude<ErrorOf<S> | LayerError>()(runCheck(config, options)).pipe(Effect.withSpan("bxagents.check"))

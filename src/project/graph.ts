import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import { awaited } from "../engine/Plan.ts"
import type { GraphEntry } from "../report/BuildReport.ts"
import { type BuildFailed, errorsOf, failureOf } from "../report/Failure.ts"
import type { AnyConfig } from "./Config.ts"
import * as Settings from "./Settings.ts"
import * as StepGraph from "./StepGraph.ts"

/**
 * Gives the steps of a full build and the user's manual ones, each after those that it waits for. It runs none of them.
 *
 * @example
 * ```ts
 * import { graph } from "bxagents"
 * import { Effect } from "effect"
 *
 * export const names = Effect.map(graph({ root: "my-project" }), (steps) => steps.map(({ name }) => name))
 * ```
 */
export const graph: (
  config?: AnyConfig
) => Effect.Effect<Array<GraphEntry>, BuildFailed, FileSystem.FileSystem | Path.Path> = Effect.fn("bxagents.graph")(
  function* (config: AnyConfig = {}) {
    const all = yield* StepGraph.make(yield* Settings.resolve(config), [])
    const automatic = new Map(StepGraph.select(all, []).map((step) => [step.name, step]))
    return StepGraph.only(all, [...automatic.keys(), ...all.own]).map((step) => {
      const { manual, name, outputs } = step
      return { name, needs: awaited(automatic.get(name) ?? step), outputs, manual: manual && all.own.has(name) }
    })
  },
  Effect.mapError((failure) => failureOf(errorsOf(failure)))
)

import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import type { GraphEntry } from "../report/BuildReport.ts"
import type { Failure } from "../report/Failure.ts"
import type { AnyConfig } from "./Config.ts"
import * as Settings from "./Settings.ts"
import * as StepGraph from "./StepGraph.ts"

/** The steps of a full build and the user's manual ones, each after its needs. It runs none of them. */
export const graph = Effect.fnUntraced(function* (
  config: AnyConfig
): Effect.fn.Return<Array<GraphEntry>, Failure, FileSystem.FileSystem | Path.Path> {
  const steps = yield* StepGraph.make(yield* Settings.resolve(config, {}), [])
  const automatic = new Map(StepGraph.select(steps, []).map((task) => [task.name, task]))
  return StepGraph.only(steps, [...automatic.keys(), ...[...steps.own].map(({ name }) => name)]).map((task) => {
    const { manual, name, needs, outputs } = automatic.get(task.name) ?? task
    return { name, needs: [...new Set(Object.values(needs))], outputs, manual: manual && steps.own.has(task) }
  })
})

import * as Effect from "effect/Effect"
import * as Graph from "../../project/graph.ts"
import { makeReport } from "../../report/Failure.ts"
import type { Flags, Handler } from "../Handler.ts"
import * as Invocation from "../Invocation.ts"
import { draw } from "../render/graph.ts"

export interface Options extends Flags {
  readonly format: "text" | "mermaid" | "dot"
}

export const graph: Handler<Options> = Effect.fnUntraced(function* ({ format, ...flags }) {
  const invocation = yield* Invocation.make(flags, true)
  const report = yield* invocation.report((config) =>
    Effect.map(Graph.graph(config), (steps) => makeReport({ graph: steps }))
  )
  yield* invocation.conclude(report, () => [draw(report.graph ?? [], format, invocation.screen.result.paint)])
})

/** Steps as an Effect `Graph`, to sort or to draw them. */
import * as Graph from "effect/Graph"
import * as Option from "effect/Option"
import { StepCycle } from "../report/Errors.ts"
import { awaited, type Plan, type Vertex } from "./Plan.ts"

/** Each edge leads from a step to one that needs it. A node's index is the step's place in `steps`. */
export const toGraph = <V extends Pick<Vertex, "name" | "needs" | "after">>(
  steps: ReadonlyArray<V>
): Graph.DirectedGraph<V, undefined> =>
  Graph.directed<V, undefined>((graph) => {
    const nodes = new Map(steps.map((step) => [step.name, Graph.addNode(graph, step)]))
    steps.forEach((step, index) => {
      for (const need of awaited(step)) {
        if (nodes.has(need)) Graph.addEdge(graph, nodes.get(need)!, index, undefined)
      }
    })
  })

const cyclesIn = (graph: Graph.DirectedGraph<Vertex, undefined>, steps: ReadonlyArray<Vertex>): Array<StepCycle> =>
  Graph.stronglyConnectedComponents(graph).flatMap((component) => {
    const knot = component.toSorted((a, b) => a - b).map((index) => steps[index]!)
    return Option.toArray(Graph.findCycle(toGraph(knot))).map(
      ({ path }) => new StepCycle({ cycle: path.toReversed().map((index) => knot[index]!.name) })
    )
  })

export const toPlan = <V extends Vertex>(given: ReadonlyArray<V>): Plan<V> => {
  const graph = toGraph(given)
  return {
    steps: [...Graph.values(Graph.dfsPostOrder(graph, { start: [...given.keys()], direction: "incoming" }))],
    cycles: Graph.isAcyclic(graph) ? [] : cyclesIn(graph, given)
  }
}

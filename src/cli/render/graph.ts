/** The steps as text, Mermaid or DOT. */
import * as Graph from "effect/Graph"
import { toGraph } from "../../engine/asGraph.ts"
import type { GraphEntry } from "../../report/BuildReport.ts"
import { harmless, type Paint } from "./text.ts"
import { padded, widthOf } from "./width.ts"

const labelOf = ({ manual, name }: GraphEntry) => `${harmless(name)}${manual ? " (manual)" : ""}`

const longestLine = 100

/** A list that goes on below itself, `indent` columns in. */
const inLines = (names: ReadonlyArray<string>, indent: number): string => {
  const lines: Array<string> = []
  for (const name of names) {
    const line = lines.at(-1)
    if (line === undefined || indent + widthOf(`${line}, ${name},`) > Math.max(longestLine, indent + 40))
      lines.push(name)
    else lines[lines.length - 1] = `${line}, ${name}`
  }
  return lines.join(`,\n${" ".repeat(indent)}`)
}

const toText = (steps: ReadonlyArray<GraphEntry>, paint: Paint): string => {
  const width = Math.max(...steps.map((step) => widthOf(labelOf(step))))
  return steps
    .map((step) => {
      const needs =
        step.needs.length === 0 ? "" : `${paint("dim", "←")} ${inLines(step.needs.map(harmless), width + 4)}`
      const outputs = step.outputs.length === 0 ? "" : paint("dim", `writes ${harmless(step.outputs.join(", "))}`)
      return [padded(labelOf(step), width), needs, outputs].filter(Boolean).join("  ").trimEnd()
    })
    .join("\n")
}

/** Leaves out each need that another one implies, which is most of those among the built-in steps. */
export const draw = (entries: ReadonlyArray<GraphEntry>, format: "text" | "mermaid" | "dot", paint: Paint): string => {
  const graph = Graph.transitiveReduction(
    toGraph(entries.map((step) => ({ ...step, label: labelOf(step), needs: {}, after: step.needs })))
  )
  if (format === "text") {
    const directNeeds = (index: number) => Graph.predecessors(graph, index).map((need) => entries[need]!.name)
    return toText(
      entries.map((step, index) => ({ ...step, needs: directNeeds(index) })),
      paint
    )
  }
  const labels = { nodeLabel: ({ label }: { readonly label: string }) => label, edgeLabel: () => "" }
  return format === "dot"
    ? Graph.toGraphViz(graph, { ...labels, graphName: "bxagents" })
    : Graph.toMermaid(graph, labels)
}

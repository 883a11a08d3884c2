/** The steps as text, Mermaid or DOT. */
import * as Graph from "effect/Graph"
import * as Plan from "../../graph/Plan.ts"
import type { GraphEntry } from "../../report/BuildReport.ts"
import { harmless, type Paint } from "./text.ts"
import { padded, widthOf } from "./width.ts"

const labelOf = ({ manual, name }: GraphEntry) => `${harmless(name)}${manual ? " (manual)" : ""}`

/** Leaves out each need that another one implies, which is most of those among the built-in steps. */
const withDirectNeeds = (steps: ReadonlyArray<GraphEntry>): Array<GraphEntry> => {
  const implied = new Map<string, Set<string>>()
  return steps.map((step) => {
    const indirect = new Set(step.needs.flatMap((need) => [...(implied.get(need) ?? [])]))
    implied.set(step.name, new Set([...indirect, ...step.needs]))
    return { ...step, needs: step.needs.filter((need) => !indirect.has(need)) }
  })
}

const toText = (steps: ReadonlyArray<GraphEntry>, paint: Paint): string => {
  const width = Math.max(...steps.map((step) => widthOf(labelOf(step))))
  return steps
    .map((step) => {
      const needs = step.needs.length === 0 ? "" : `${paint("dim", "←")} ${harmless(step.needs.join(", "))}`
      const outputs = step.outputs.length === 0 ? "" : paint("dim", `writes ${harmless(step.outputs.join(", "))}`)
      return [padded(labelOf(step), width), needs, outputs].filter(Boolean).join("  ").trimEnd()
    })
    .join("\n")
}

/** `entries` come each after its needs. */
export const draw = (entries: ReadonlyArray<GraphEntry>, format: "text" | "mermaid" | "dot", paint: Paint): string => {
  const steps = withDirectNeeds(entries)
  if (format === "text") return toText(steps, paint)
  const graph = Plan.toGraph(
    steps.map((step) => ({ ...step, label: labelOf(step), needs: Object.fromEntries(step.needs.entries()) }))
  )
  const labels = { nodeLabel: ({ label }: { readonly label: string }) => label, edgeLabel: () => "" }
  return format === "dot"
    ? Graph.toGraphViz(graph, { ...labels, graphName: "bxagents" })
    : Graph.toMermaid(graph, labels)
}

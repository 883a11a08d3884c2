import type { ItemCounts, StepReport } from "../../report/BuildReport.ts"
import { harmless, type Paint } from "./text.ts"
import { padded, widthOf } from "./width.ts"

const colours = { ran: "green", restored: "cyan", fresh: "dim", failed: "red", blocked: "yellow" } as const

const countsOf = (items: ItemCounts) =>
  Object.entries(items)
    .flatMap(([how, count]) => (count > 0 ? [`${count} ${how}`] : []))
    .join(", ") || "none"

/** Each step with its status and its reason. */
export const explanation = (steps: ReadonlyArray<StepReport>, paint: Paint): Array<string> => {
  const width = Math.max(0, ...steps.map(({ name }) => widthOf(name)))
  return steps.map(
    ({ items, name, reason, status }) =>
      `${paint(colours[status], status.padEnd(8))} ${padded(harmless(name), width)}  ${harmless(reason)}${items === undefined ? "" : paint("dim", ` (items: ${countsOf(items)})`)}`
  )
}

import type { StepReport } from "../../report/BuildReport.ts"
import { harmless, type Paint } from "./text.ts"
import { padded, widthOf } from "./width.ts"

const colours = { ran: "green", restored: "cyan", fresh: "dim", failed: "red", blocked: "yellow" } as const

/** Each step with its status and its reason. */
export const explanation = (steps: ReadonlyArray<StepReport>, paint: Paint): Array<string> => {
  const width = Math.max(0, ...steps.map(({ name }) => widthOf(name)))
  return steps.map(
    ({ name, reason, status }) =>
      `${paint(colours[status], status.padEnd(8))} ${padded(harmless(name), width)}  ${harmless(reason)}`
  )
}

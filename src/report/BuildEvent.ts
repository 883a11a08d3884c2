import type { StepReport } from "./BuildReport.ts"

/** What happens while a build runs, for progress displays and logs. */
export type BuildEvent =
  | { readonly _tag: "Waiting" }
  | { readonly _tag: "Planned"; readonly steps: ReadonlyArray<string> }
  | { readonly _tag: "Started"; readonly step: string }
  | { readonly _tag: "Progress"; readonly step: string; readonly done: number; readonly total: number }
  | { readonly _tag: "Output"; readonly step: string; readonly line: string }
  | { readonly _tag: "Ended"; readonly step: StepReport }

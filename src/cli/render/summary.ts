/** The last lines of a command, for people. */
import type { BuildReport } from "../../report/BuildReport.ts"
import { counted } from "../../report/wording.ts"
import { duration, type Paint } from "./text.ts"

const problems = ({ errors, warnings }: BuildReport): Array<string> => [
  ...(errors.length > 0 ? [counted(errors.length, "error")] : []),
  ...(warnings.length > 0 ? [counted(warnings.length, "warning")] : [])
]

const line = (report: BuildReport, headline: string, facts: ReadonlyArray<string>, paint: Paint): string => {
  const all = [
    ...(report.skillCount === undefined ? [] : [counted(report.skillCount, "skill")]),
    ...facts,
    ...problems(report)
  ]
  return `${paint(report.ok ? "green" : "red", headline)}${all.length > 0 ? `: ${all.join(", ")}` : ""}`
}

export const checkSummary = (report: BuildReport, paint: Paint): string =>
  line(report, report.ok ? "Check passed" : "Check failed", [], paint)

export const buildSummary = (
  report: BuildReport,
  { dryRun, ms }: { readonly dryRun: boolean; readonly ms: number },
  paint: Paint
): string => {
  const { ok, removed, steps, written } = report
  const facts = [
    ...(written > 0 ? [`${counted(written, "file")} ${dryRun ? "to write" : "written"}`] : []),
    ...(removed > 0 ? [`${counted(removed, "file")} ${dryRun ? "to remove" : "removed"}`] : [])
  ]
  if (!ok) {
    const isUntouched =
      facts.length === 0 && !steps.some(({ name, status }) => name === "publish" && status !== "blocked")
    return `${line(report, "Build failed", facts, paint)}${isUntouched ? ". The app is as it was." : ""}`
  }
  const [ran, restored] = ["ran", "restored"].map((wanted) => steps.filter(({ status }) => status === wanted).length)
  if (ran! > 0) facts.push(`${counted(ran!, "step")} ${dryRun ? "to run" : "ran"}`)
  if (restored! > 0) facts.push(`${counted(restored!, "step")} restored`)
  if (facts.length === 0) return line(report, "Up to date", [], paint)
  return line(report, dryRun ? "Dry run" : `Built in ${duration(ms)}`, facts, paint)
}

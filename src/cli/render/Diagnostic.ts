/** Errors and warnings in one shape, for the formats that treat them alike. */
import * as Cause from "effect/Cause"
import * as Predicate from "effect/Predicate"
import type { BuildReport } from "../../report/BuildReport.ts"
import type { BuildError } from "../../report/Errors.ts"
import { formatLocation, type Location } from "../../report/Location.ts"
import type { Warning } from "../../report/Warning.ts"

export interface Diagnostic extends Location {
  readonly level: "error" | "warning"
  readonly tag: string
  /** The message without the location. */
  readonly text: string
  /** False where steps have made or changed the file, so that its lines on the disk are others. */
  readonly isAsOnDisk: boolean
  /** Other files that have a part in it. */
  readonly related: ReadonlyArray<string>
}

/** Where in the user's code something was thrown, if that is known. */
export type Locate = (thrown: unknown) => Location | undefined

/** A step's error may say which file it is about. */
const isPlaced = (cause: unknown): cause is Location =>
  Predicate.isObject(cause) &&
  Predicate.isString(cause["file"]) &&
  [cause["line"], cause["column"]].every((part) => part === undefined || Number.isSafeInteger(part))

const placeOf = (problem: BuildError | Warning, locate: Locate): Location => {
  if (problem._tag !== "StepFailed") return problem as Location
  const cause = Cause.isUnknownError(problem.cause) ? problem.cause.cause : problem.cause
  return isPlaced(cause) ? cause : (locate(cause) ?? {})
}

const diagnose = (level: Diagnostic["level"], problem: BuildError | Warning, locate: Locate): Diagnostic => {
  const files = ("files" in problem && problem.files) || []
  const { column, file = files.at(-1), line } = placeOf(problem, locate)
  const prefix = `${formatLocation({ file, line, column })}: `
  const text = problem.message.startsWith(prefix) ? problem.message.slice(prefix.length) : problem.message
  return {
    level,
    tag: problem._tag,
    file,
    line,
    column,
    text,
    isAsOnDisk: !("steps" in problem && problem.steps?.length),
    related: files.filter((other) => other !== file)
  }
}

/** Errors come last, where the eye falls in a terminal. */
export const diagnosticsOf = ({ errors, warnings }: BuildReport, locate: Locate): Array<Diagnostic> => [
  ...warnings.map((warning) => diagnose("warning", warning, locate)),
  ...errors.map((error) => diagnose("error", error, locate))
]

/** How errors become a report, and a report with errors a `BuildFailed`. */
import * as Arr from "effect/Array"
import type * as Cause from "effect/Cause"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import type { BuildReport } from "./BuildReport.ts"
import type { BuildError, StepFailed } from "./Errors.ts"

export const makeReport = (parts: Partial<Omit<BuildReport, "version" | "ok">> = {}): BuildReport => ({
  version: 1,
  ok: (parts.errors ?? []).length === 0,
  written: 0,
  removed: 0,
  steps: [],
  errors: [],
  warnings: [],
  ...parts
})

/** A build error whose `StepFailed` carries the steps' own error type. What a step throws is an `UnknownError`. */
export type TypedBuildError<E> =
  | Exclude<BuildError, StepFailed>
  | (StepFailed & { readonly cause: E | Cause.UnknownError })

export class BuildFailed<E = never> extends Data.TaggedError("BuildFailed")<{
  readonly errors: Arr.NonEmptyReadonlyArray<TypedBuildError<E>>
  readonly report: BuildReport
}> {
  override get message(): string {
    return this.errors.map((error) => error.message).join("\n")
  }
}

/** One error, or several that were found together. */
export type Failure = BuildError | BuildFailed<unknown>

export const errorsOf = (failure: Failure): ReadonlyArray<BuildError> =>
  failure._tag === "BuildFailed" ? failure.errors : [failure]

export const reportOf = (failure: Failure): BuildReport =>
  failure._tag === "BuildFailed" ? failure.report : makeReport({ errors: [failure] })

/** Passes a report on, unless it has errors. The caller makes sure that the steps' causes are of type `E`. */
export const settle = <E = never>(report: BuildReport): Effect.Effect<BuildReport, BuildFailed<E>> => {
  const errors = report.errors as ReadonlyArray<TypedBuildError<E>>
  return Arr.isReadonlyArrayNonEmpty(errors) ? Effect.fail(new BuildFailed({ errors, report })) : Effect.succeed(report)
}

/** One failure that stands for all of `errors`, of which there is at least one. */
export const failureOf = (errors: ReadonlyArray<BuildError>): BuildFailed =>
  new BuildFailed({ errors: errors as BuildFailed["errors"], report: makeReport({ errors }) })

/** Fails with all of `errors` at once, if there are any. */
export const refuse = (errors: ReadonlyArray<BuildError>): Effect.Effect<void, BuildFailed> =>
  errors.length === 0 ? Effect.void : Effect.fail(failureOf(errors))

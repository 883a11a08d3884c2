import * as Arr from "effect/Array"
import type * as Cause from "effect/Cause"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { BuildError, type StepFailed } from "./Errors.ts"
import { Warning } from "./Warning.ts"

export const StepReport = Schema.Struct({
  name: Schema.String,
  status: Schema.Literals(["ran", "fresh", "restored", "failed", "blocked"]),
  reason: Schema.String,
  ms: Schema.Finite
})
export type StepReport = typeof StepReport.Type

export const CatalogEntry = Schema.Struct({
  name: Schema.String,
  description: Schema.String,
  /** The skill's file, from the app's `skills/` folder. */
  path: Schema.String,
  /** The 1-based line on which the body starts. */
  bodyLine: Schema.Int
})
export type CatalogEntry = typeof CatalogEntry.Type

export const GraphEntry = Schema.Struct({
  name: Schema.String,
  needs: Schema.Array(Schema.String),
  outputs: Schema.Array(Schema.String),
  manual: Schema.Boolean
})
export type GraphEntry = typeof GraphEntry.Type

/** What a build did. This Schema also decodes the output of `--json`. */
export const BuildReport = Schema.Struct({
  version: Schema.Literal(1),
  ok: Schema.Boolean,
  written: Schema.Int,
  removed: Schema.Int,
  steps: Schema.Array(StepReport),
  errors: Schema.Array(BuildError),
  warnings: Schema.Array(Warning),
  /** Only `list` gives these. */
  skills: Schema.optionalKey(Schema.Array(CatalogEntry)),
  /** Only `graph` gives these. */
  graph: Schema.optionalKey(Schema.Array(GraphEntry))
})
export type BuildReport = typeof BuildReport.Type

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

/** Passes a report on, unless it has errors. The caller vouches that the steps' causes are of type `E`. */
export const settle = <E = never>(report: BuildReport): Effect.Effect<BuildReport, BuildFailed<E>> => {
  const errors = report.errors as ReadonlyArray<TypedBuildError<E>>
  return Arr.isReadonlyArrayNonEmpty(errors) ? Effect.fail(new BuildFailed({ errors, report })) : Effect.succeed(report)
}

/** Fails with all of `errors` at once, if there are any. */
export const refuse = (errors: ReadonlyArray<BuildError>): Effect.Effect<void, BuildFailed> =>
  Effect.asVoid(settle(makeReport({ errors })))

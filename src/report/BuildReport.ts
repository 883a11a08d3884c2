import * as Schema from "effect/Schema"
import { BuildError } from "./Errors.ts"
import { Warning } from "./Warning.ts"

/** How many items of a step with `each`, or files of a transform, ended in each way. */
export const ItemCounts = Schema.Struct({
  ran: Schema.Int,
  fresh: Schema.Int,
  restored: Schema.Int,
  failed: Schema.Int
})
export type ItemCounts = typeof ItemCounts.Type

export const StepReport = Schema.Struct({
  name: Schema.String,
  status: Schema.Literals(["ran", "fresh", "restored", "failed", "blocked"]),
  reason: Schema.String,
  ms: Schema.Finite,
  items: Schema.optionalKey(ItemCounts)
})
export type StepReport = typeof StepReport.Type

export const CatalogEntry = Schema.Struct({
  name: Schema.String,
  description: Schema.String,
  /** The skill's file, from the app's `skills/` folder. */
  path: Schema.String,
  /** The 1-based line on which the body starts. */
  bodyLine: Schema.Int,
  /** Present for a skill with `disable-model-invocation: true`, of which the model is not told. */
  hidden: Schema.optionalKey(Schema.Literal(true))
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
  /** Absent where the run did not get as far as a valid set of skills. */
  skillCount: Schema.optionalKey(Schema.Int),
  /** Only `list` gives these. */
  skills: Schema.optionalKey(Schema.Array(CatalogEntry)),
  /** Only `graph` gives these. */
  graph: Schema.optionalKey(Schema.Array(GraphEntry))
})
export type BuildReport = typeof BuildReport.Type

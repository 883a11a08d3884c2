import * as Effect from "effect/Effect"
import type { Outcome } from "../engine/Definition.ts"
import type * as Tree from "../files/Tree.ts"
import type { BuildReport, CatalogEntry } from "../report/BuildReport.ts"
import { folderOf } from "../skills/published.ts"
import { type NamedSkill, toCatalogEntry, toSkill } from "../skills/Skill.ts"
import type { Findings } from "../skills/Sources.ts"
import type { Command } from "./build.ts"
import { checkDuplicates, resolveNames } from "./builtin.ts"
import type { AnyConfig } from "./Config.ts"
import { open, type RunOptions } from "./open.ts"
import { conclude, reportOn, runSteps } from "./run.ts"
import * as Settings from "./Settings.ts"
import * as StepGraph from "./StepGraph.ts"

export interface ListedSkill extends CatalogEntry {
  /** From the root. */
  readonly file: string
  /** The bytes that are copied from its folder. */
  readonly size: number
}

export interface Listing extends BuildReport {
  readonly skills: ReadonlyArray<ListedSkill>
}

const sizeOf = (node: Tree.Node): number => {
  let size = node.kind === "file" ? node.size : 0
  if (node.kind === "folder") node.entries.forEach((inner) => (size += sizeOf(inner)))
  return size
}

const runList = Effect.fnUntraced(function* (config: AnyConfig, options: RunOptions) {
  const graph = yield* StepGraph.make(yield* Settings.resolve(config), [])
  const opened = yield* open(graph, { ...options, readOnly: true })
  const results = yield* Effect.provideContext(
    runSteps(graph, StepGraph.forReading(graph, [checkDuplicates.name])),
    opened.services
  )
  const report = yield* Effect.provideContext(reportOn(graph, opened, results), opened.services)
  if (!report.ok) return report
  const { skills, sources } = yield* (results.outcomes.get(resolveNames.name) as Outcome<Findings<NamedSkill>>).value
  const listed = (skill: NamedSkill) =>
    Object.assign(toCatalogEntry(toSkill(skill)), { file: skill.file, size: sizeOf(folderOf(sources, skill).tree) })
  return { ...report, skills: skills.map(listed) }
})

/**
 * Gives the skills that a build would catalogue. It runs stale sources and transforms, and writes nothing in the project.
 *
 * @example
 * ```ts
 * import { list } from "bxagents"
 * import { Effect } from "effect"
 *
 * export const names = Effect.map(list({ root: "my-project" }), ({ skills }) => skills.map(({ name }) => name))
 * ```
 */
export const list: Command<RunOptions, Listing> = Effect.fn("bxagents.list")(
  (config: object = {}, options: RunOptions = {}) =>
    // Only a report with errors lacks the skills, and that one has become a failure.
    Effect.map(conclude<never>()(runList(config, options)), (report) => report as Listing)
)

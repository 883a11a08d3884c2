/** Runs some steps of an open project to their end, for `build`, `check` and `list` alike, and makes the report. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Aside from "../destination/Aside.ts"
import { Syncs } from "../destination/Destination.ts"
import { fold, join } from "../disk/paths.ts"
import { namesIn } from "../disk/Platform.ts"
import { Run } from "../disk/Run.ts"
import * as Engine from "../engine/Engine.ts"
import * as Kept from "../engine/Kept.ts"
import { Session } from "../engine/Session.ts"
import type { BuildReport, StepReport } from "../report/BuildReport.ts"
import type { BuildError } from "../report/Errors.ts"
import { type BuildFailed, type Failure, makeReport, reportOf, settle } from "../report/Failure.ts"
import { type Warning, warning } from "../report/Warning.ts"
import { counted, some } from "../report/wording.ts"
import { checkDuplicates } from "./builtin.ts"
import type { Opened } from "./open.ts"
import type { Services } from "./pipeline.ts"
import type { Settings } from "./Settings.ts"
import { type AnyDefinition, restoredReason, type StepGraph } from "./StepGraph.ts"

const mostRestarts = 2

/**
 * Starts over when a file turns out to have changed since it was read. Steps that have finished stay fresh, but for one
 * that has lost its kept files.
 */
export const runSteps = Effect.fnUntraced(function* (
  { publishing, settings }: StepGraph,
  steps: ReadonlyArray<AnyDefinition>
): Effect.fn.Return<Engine.Results, never, Services> {
  const run = yield* Run
  const { finished, guard, looseFiles, recorder } = yield* Session
  const chosen = new Set(steps.map(({ name }) => name))
  const isAssuming = ({ options: { command, each, exact, inputs, name } }: Settings["steps"][number]) =>
    chosen.has(name) && command !== undefined && exact !== true && (inputs ?? each) !== undefined
  if (recorder !== undefined) yield* looseFiles.prepare(settings.steps.some(isAssuming))

  const worked = new Map<string, StepReport>()
  const redone = new Set<string>()
  for (let restarts = 0; ; restarts++) {
    const results = yield* Engine.run(steps)
    const failures = results.errors.filter((error) => error._tag === "IoFailed")
    const withFiles =
      failures.length === 0 ? [] : [...chosen].filter((name) => run.state.get(name, "files") !== undefined)
    const withLosses = withFiles.filter((name) => failures.some((failure) => Kept.isLoss(run, name, failure)))
    if (restarts < mostRestarts && (withLosses.length > 0 || failures.some(({ code }) => code === "CHANGED"))) {
      for (const report of results.steps)
        if (report.status === "ran" || report.status === "restored") worked.set(report.name, report)
      // A pass stops at the first loss that it meets, and there is only one more. So that one makes all kept files anew.
      const suspects = restarts > 0 && withLosses.length > 0 ? withFiles.filter((name) => !redone.has(name)) : []
      const forgotten = new Set([...withLosses, ...suspects])
      run.state.retain((owner) => !forgotten.has(owner))
      for (const name of forgotten) {
        finished.delete(name)
        redone.add(name)
      }
      continue
    }
    const late = guard.takeLate()
    for (const { step } of late) run.state.retain((owner) => owner !== step)
    const amend = (report: StepReport): StepReport => {
      const lost = publishing.restored.get(report.name) ?? []
      return report.status !== "fresh"
        ? report
        : (worked.get(report.name) ??
            (lost.length === 0 ? report : { ...report, status: "restored", reason: restoredReason(lost) }))
    }
    return { ...results, steps: results.steps.map(amend), errors: [...results.errors, ...late] }
  }
})

const noSkills = Effect.fnUntraced(function* ({ platform, sources }: Settings) {
  const likely: Array<string> = []
  for (const name of (yield* namesIn(platform, platform.root)).toSorted()) {
    const folder = /^skills?$/.test(fold(name)) ? name : name === "node_modules" ? undefined : join(name, "skills")
    const isRead = sources.skills.some((source) => "label" in source && source.label === folder)
    if (folder !== undefined && !isRead && (yield* namesIn(platform, platform.resolve(folder))).length > 0)
      likely.push(folder)
  }
  const mend =
    likely.length > 0
      ? `To build those in ${some(likely)}, set \`skills: { dirs: ["${likely[0]}"] }\` in the config.`
      : "Add one with `bxagents add skill <name>`."
  return warning("NoSkills", `This project has no skills. ${mend}`, likely.length > 0 ? { files: likely } : {})
})

const setAsideWarning = Effect.fnUntraced(function* (moved: ReadonlyArray<Aside.Moved>) {
  const { home, platform } = yield* Run
  const files = moved.map(({ from }) => platform.label(from))
  const text = `No build wrote ${some(files)} as found, so ${counted(files.length, "file")} went to ${some(moved.map(({ to }) => platform.label(to)))}. Take what you need from ${yield* Aside.describe(platform, home)}, and delete the rest. Name paths that the running app writes to in \`preserve\`.`
  return warning("SetAside", text, { files })
})

export const reportOn = Effect.fnUntraced(function* (
  { settings }: StepGraph,
  { finishCache }: Opened,
  { errors, outcomes, steps, warnings }: Engine.Results,
  laterErrors: ReadonlyArray<BuildError> = []
): Effect.fn.Return<BuildReport, never, Services> {
  const { setAside, tally } = yield* Syncs
  const skillCount = outcomes.has(checkDuplicates.name)
    ? (yield* Run).state.getJson<number>(checkDuplicates.name, "count")
    : undefined
  const all: Array<Warning> = [...warnings, ...(yield* finishCache)]
  if (skillCount === 0 && settings.steps.length === 0 && !all.some(({ _tag }) => _tag === "NestedSkillIgnored"))
    all.push(yield* noSkills(settings))
  if (setAside.length > 0) all.push(yield* setAsideWarning(setAside))
  return makeReport({
    ...tally,
    steps,
    errors: [...errors, ...laterErrors],
    warnings: all.filter(({ _tag }) => !settings.ignoreWarnings.includes(_tag)),
    ...(skillCount !== undefined && { skillCount })
  })
})

/** Ends a run: whatever went wrong, before the first step or in one, comes as one `BuildFailed` with the report. */
export const conclude =
  <E>() =>
  <R>(
    running: Effect.Effect<BuildReport, Failure, R>
  ): Effect.Effect<BuildReport, BuildFailed<E>, Exclude<R, Scope.Scope>> =>
    Effect.scoped(running).pipe(
      Effect.catch((failure) => Effect.succeed(reportOf(failure))),
      Effect.flatMap(settle<E>)
    )

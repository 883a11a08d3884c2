/** Runs tasks through the scheduler, each in a span of its own, and collects what happened as data. */
import * as Effect from "effect/Effect"
import type { BuildEvent } from "../report/BuildEvent.ts"
import type { StepReport } from "../report/BuildReport.ts"
import { errorsOf } from "../report/Failure.ts"
import type { BuildError } from "../report/Errors.ts"
import type { Warning } from "../report/Warning.ts"
import * as Scheduler from "./Scheduler.ts"
import type { Outcome, Task } from "./Task.ts"

/** In the order of the tasks, whichever finished first. */
export interface Results {
  readonly steps: ReadonlyArray<StepReport>
  readonly errors: ReadonlyArray<BuildError>
  readonly warnings: ReadonlyArray<Warning>
  /** Of the tasks that succeeded. */
  readonly outcomes: ReadonlyMap<string, Outcome>
}

export const run = Effect.fnUntraced(function* <R>(
  tasks: ReadonlyArray<Task<unknown, R>>,
  concurrency: number,
  emit: (event: BuildEvent) => void
): Effect.fn.Return<Results, never, R> {
  const reports = new Map<string, StepReport>()
  const outcomes = new Map<string, Outcome>()
  const warnings = new Map(tasks.map(({ name }) => [name, [] as Array<Warning>]))
  emit({ _tag: "Planned", steps: tasks.map(({ name }) => name) })

  const endings = yield* Scheduler.run(
    tasks,
    concurrency,
    ({ execute, name, needs: needNames }, needs: Readonly<Record<string, Outcome>>) =>
      Effect.suspend(() => {
        const start = Date.now()
        const end = (status: StepReport["status"], reason: string) => {
          const step = { name, status, reason, ms: Date.now() - start }
          reports.set(name, step)
          emit({ _tag: "Ended", step })
          return Effect.annotateCurrentSpan("bxagents.status", status)
        }
        emit({ _tag: "Started", step: name })
        return execute({ name, needs, needNames, warn: (warning) => void warnings.get(name)!.push(warning) }).pipe(
          Effect.tap((outcome) => {
            outcomes.set(name, outcome)
            return end(outcome.status, outcome.reason.text)
          }),
          Effect.tapError((failure) =>
            end("failed", [...new Set(errorsOf(failure).map(({ _tag }) => _tag))].join(", "))
          )
        )
      }).pipe(Effect.withSpan(name, {}, { captureStackTrace: false }))
  )

  const ended = tasks.map(({ name }) => ({ name, ending: endings.get(name)! }))
  return {
    steps: ended.map(({ ending, name }) =>
      ending._tag === "Blocked" ? { name, status: "blocked", reason: `${ending.by} failed`, ms: 0 } : reports.get(name)!
    ),
    errors: ended.flatMap(({ ending }) => (ending._tag === "Failed" ? errorsOf(ending.error) : [])),
    warnings: [...warnings.values()].flat(),
    outcomes
  }
})

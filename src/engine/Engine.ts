/** Runs steps through the scheduler, each in a span of its own, and collects what happened as data. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Tracer from "effect/Tracer"
import type { ItemCounts, StepReport } from "../report/BuildReport.ts"
import type { BuildError } from "../report/Errors.ts"
import { errorsOf } from "../report/Failure.ts"
import type { Warning } from "../report/Warning.ts"
import type { Definition, Outcome, Turn } from "./Definition.ts"
import * as Scheduler from "./Scheduler.ts"
import { Session } from "./Session.ts"

/** In the order of the steps, whichever finished first. */
export interface Results {
  readonly steps: ReadonlyArray<StepReport>
  readonly errors: ReadonlyArray<BuildError>
  readonly warnings: ReadonlyArray<Warning>
  /** Of the steps that succeeded. */
  readonly outcomes: ReadonlyMap<string, Outcome>
}

export const run = Effect.fnUntraced(function* <R>(
  steps: ReadonlyArray<Definition<R>>
): Effect.fn.Return<Results, never, R | Session> {
  const { concurrency, emit } = yield* Session
  const clock = yield* Clock.Clock
  const reports = new Map<string, StepReport>()
  const outcomes = new Map<string, Outcome>()
  const warnings = new Map(steps.map(({ name }) => [name, [] as Array<Warning>]))
  const needed = new Set<string>()
  for (const { needs } of steps) for (const key in needs) needed.add(needs[key]!)
  emit({ _tag: "Planned", steps: steps.map(({ name }) => name) })

  const execute = (step: Definition<R>, span: Tracer.Span) => {
    const { name } = step
    const start = clock.currentTimeMillisUnsafe()
    let items: ItemCounts | undefined
    const turn: Turn = {
      step,
      isUsed: step.outputs.length > 0 || needed.has(name),
      outcomeOf: <A>(other: string) => outcomes.get(other) as Outcome<A>,
      warn: (warning) => void warnings.get(name)!.push(warning),
      count: (counts, total) => {
        items = { ...counts }
        emit({ _tag: "Progress", step: name, done: counts.ran + counts.fresh + counts.restored + counts.failed, total })
      }
    }
    const end = (status: StepReport["status"], reason: string) => {
      const report = { name, status, reason, ms: clock.currentTimeMillisUnsafe() - start, ...(items && { items }) }
      reports.set(name, report)
      emit({ _tag: "Ended", step: report })
      span.attribute("bxagents.status", status)
    }
    emit({ _tag: "Started", step: name })
    return Effect.mapBoth(step.execute(turn), {
      onSuccess: (outcome) => {
        outcomes.set(name, outcome)
        end(outcome.status, outcome.reason.text)
      },
      onFailure: (failure) => {
        end("failed", [...new Set(errorsOf(failure).map(({ _tag }) => _tag))].join(", "))
        return failure
      }
    })
  }

  const endings = yield* Scheduler.run(steps, concurrency, (step) =>
    Effect.useSpan(step.name, (span) => Effect.withParentSpan(execute(step, span), span, { captureStackTrace: false }))
  )
  const ended = steps.map(({ name }) => ({ name, ending: endings.get(name)! }))
  return {
    steps: ended.map(({ ending, name }) =>
      ending._tag === "Blocked" ? { name, status: "blocked", reason: `${ending.by} failed`, ms: 0 } : reports.get(name)!
    ),
    errors: ended.flatMap(({ ending }) => (ending._tag === "Failed" ? errorsOf(ending.error) : [])),
    warnings: [...warnings.values()].flat(),
    outcomes
  }
})

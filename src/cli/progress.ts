/** Shows a run while it goes on: commands' output, slow steps as they end, and on a terminal a live line. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { BuildEvent } from "../report/BuildEvent.ts"
import { duration, harmless, withColoursOnly } from "./render/text.ts"
import type { Screen } from "./Screen.ts"

/** Anything quicker is over before anyone could read about it. */
const slowMs = 500
const frameMs = 100
const reminderMs = 10_000
const spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"

export interface Progress {
  readonly onEvent: (event: BuildEvent) => void
  /** Ends the display of one run, and gives the time that its steps took. */
  readonly finish: () => number
}

export const make = Effect.fnUntraced(function* ({
  columns,
  hasColours,
  log,
  problems,
  status
}: Screen): Effect.fn.Return<Progress, never, Scope.Scope> {
  /** Each running step, with its count of items where it has any. */
  const running = new Map<string, string>()
  const runningNames = () => harmless([...running].map(([name, count]) => name + count).join(", "))
  let run: { readonly since: number; readonly planned: number; ended: number } | undefined

  const elapsed = () => (run === undefined ? 0 : Date.now() - run.since)
  const draw = Effect.gen(function* () {
    const { fit } = yield* Effect.promise(() => import("./render/width.ts"))
    const ms = elapsed()
    if (run === undefined || ms < slowMs) return
    const frame = spinner[Math.floor(ms / frameMs) % spinner.length]
    const line = `${frame} ${duration(ms)}  ${run.ended}/${run.planned}  ${runningNames()}`
    status?.(log.paint("cyan", fit(line, (columns() ?? 80) - 1)))
  })
  // A quick run has no use for the code that measures text.
  const drawIfSlow = Effect.suspend(() => (elapsed() < slowMs ? Effect.void : draw))
  const finish = () => {
    const ms = elapsed()
    run = undefined
    running.clear()
    status?.(undefined)
    return ms
  }
  yield* Effect.addFinalizer(() => Effect.sync(finish))
  // A pipe has no live line, and would otherwise not tell which step hangs.
  const remind = Effect.sync(() => running.size > 0 && log.print(`Still running: ${runningNames()}`))
  yield* Effect.forkScoped(
    Effect.forever(status === undefined ? Effect.delay(remind, reminderMs) : Effect.delay(drawIfSlow, frameMs))
  )

  const labelled = (step: string, text: string) => log.print(`${log.paint("dim", `[${harmless(step)}]`)} ${text}`)
  const onEvent = (event: BuildEvent): void => {
    switch (event._tag) {
      case "Waiting":
        return problems.print("Waiting for another build of this project to finish.")
      case "Planned":
        run = { since: Date.now(), planned: event.steps.length, ended: 0 }
        return
      case "Started":
        return void running.set(event.step, "")
      case "Progress":
        return void running.set(event.step, ` ${event.done}/${event.total}`)
      case "Output":
        // A command may well print a skill's text, so it gets no say over the terminal either.
        return labelled(event.step, withColoursOnly(event.line, hasColours))
      case "Ended": {
        const { ms, name } = event.step
        running.delete(name)
        if (run !== undefined) run.ended++
        if (ms >= slowMs) labelled(name, log.paint("dim", `${event.step.status} in ${duration(ms)}`))
      }
    }
  }
  return { onEvent, finish }
})

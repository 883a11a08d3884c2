/** The command line's process: arguments in, an exit code out. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { Drained } from "../engine/Session.ts"
import { Uncaught } from "../engine/Uncaught.ts"
import { diskLayer } from "../node/diskLayer.ts"
import { build } from "./handlers/build.ts"
import { Unsuccessful } from "./Handler.ts"

const exitCodes = { success: 0, project: 1, usage: 2, interrupted: 130 }

const args = process.argv.slice(2)

/** A bare `build` has nothing to parse, and loading the parser would add a tenth to a small rebuild. */
const program =
  args.length === 1 && args[0] === "build"
    ? build({})
    : Effect.flatMap(
        Effect.promise(() => import("./dispatch.ts")),
        ({ dispatch }) => dispatch(args[0] === "help" ? [...args.slice(1), "--help"] : args)
      )

const hearUncaught = (hear: (thrown: unknown) => void) =>
  Effect.asVoid(
    Effect.acquireRelease(
      Effect.sync(() => process.on("uncaughtException", hear)),
      () => Effect.sync(() => process.off("uncaughtException", hear))
    )
  )

const mostPendingBytes = 2 ** 20

const drained: Effect.Effect<void> = Effect.suspend(() =>
  [process.stdout, process.stderr].some((stream) => stream.writableLength > mostPendingBytes && !stream.destroyed)
    ? Effect.delay(drained, "5 millis")
    : Effect.void
)

const exitCodeOf = (exit: Exit.Exit<unknown, unknown>): number => {
  if (Exit.isSuccess(exit)) return exitCodes.success
  if (Cause.hasInterruptsOnly(exit.cause)) return exitCodes.interrupted
  const failure = Cause.squash(exit.cause)
  if (failure instanceof Unsuccessful) return exitCodes[failure.fault]
  process.stderr.write(`This is a fault in bxagents. Please report it.\n${Cause.pretty(exit.cause)}\n`)
  return exitCodes.project
}

let finished = false

/** Exits once all is printed, even if a step has left a timer or a socket behind. */
const exitWith = (code: number) => {
  finished = true
  const pending = [process.stdout, process.stderr].find((stream) => stream.writableLength > 0 && !stream.destroyed)
  if (pending === undefined) process.exit(code)
  else setTimeout(exitWith, 1, code)
}

/** The launcher calls this once the chunk has set its exports, which the chunks that a run loads will read. */
export const main = (): void => {
  // A reader such as `head` may leave early. That is no reason to stop half-way through a build.
  process.stdout.on("error", () => {})
  process.on("SIGHUP", () => process.stderr.on("error", () => {}))
  process.on("exit", () => {
    if (finished) return
    process.stderr.write(
      "error: The process was ended from within, most likely by a step. Make the step throw instead.\n"
    )
    process.exitCode = exitCodes.project
  })
  const fiber = Effect.runFork(
    program.pipe(
      Effect.provideService(Uncaught, hearUncaught),
      Effect.provideService(Drained, drained),
      Effect.provide(diskLayer)
    )
  )
  // Commands run in process groups of their own, so no signal reaches them unless it is passed on.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])
    process.on(signal, () => fiber.interruptUnsafe(fiber.id))
  // A step that waits for a promise which nothing will settle must not let the process end as if all were done.
  setInterval(() => {}, 2 ** 30)
  fiber.addObserver((exit) => exitWith(exitCodeOf(exit)))
}

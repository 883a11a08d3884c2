/** The command line's process: arguments in, an exit code out. */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { diskLayer } from "../node/diskLayer.ts"
import { Uncaught } from "../pipeline/Uncaught.ts"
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
        ({ dispatch }) => dispatch(args)
      )

const nextUncaught = Effect.callback<unknown>((resume) => {
  const listener = (thrown: unknown) => resume(Effect.succeed(thrown))
  process.once("uncaughtException", listener)
  return Effect.sync(() => process.off("uncaughtException", listener))
})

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
  process.on("exit", () => {
    if (finished) return
    process.stderr.write(
      "error: The process was ended from within, most likely by a step. Make the step throw instead.\n"
    )
    process.exitCode = exitCodes.project
  })
  NodeRuntime.runMain(program.pipe(Effect.provideService(Uncaught, nextUncaught), Effect.provide(diskLayer)), {
    disableErrorReporting: true,
    teardown: (exit) => exitWith(exitCodeOf(exit))
  })
}

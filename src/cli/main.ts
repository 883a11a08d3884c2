/** The command line's process: arguments in, an exit code out. */
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as Cause from "effect/Cause"
import * as CliConfig from "effect/cli/CliConfig"
import * as CliOutput from "effect/cli/CliOutput"
import * as Command from "effect/cli/Command"
import * as GlobalFlag from "effect/cli/GlobalFlag"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { layer } from "../node/layer.ts"
import { version } from "../version.ts"
import { build, clean, watch } from "./commands/building.ts"
import { check, graph, list } from "./commands/inspecting.ts"
import { root } from "./commands/root.ts"
import { add, init } from "./commands/scaffolding.ts"
import { oneLine } from "./render/text.ts"

const exitCodes = { success: 0, fault: 1, usage: 2, interrupted: 130 }

/** Wrong usage leaves standard output clean, since a script may be reading it. */
const presenter: CliOutput.Presenter = {
  present: (event) => {
    if (event._tag !== "InvalidInvocation") return CliOutput.defaultPresenter.present(event)
    const problems = event.errors.map(({ message }) => `error: ${oneLine(message)}`)
    return Console.error(
      [...problems, `Run \`${event.commandPath.join(" ")} --help\` to see how it is used.`].join("\n")
    )
  }
}

const program = root.pipe(
  Command.withSubcommands([build, watch, check, list, graph, init, add, clean]),
  Command.run({ version }),
  Effect.match({
    onSuccess: () => exitCodes.success,
    onFailure: (error) => {
      if (error._tag === "Unsuccessful") return exitCodes.fault
      return error._tag === "ShowHelp" && error.errors.length === 0 ? exitCodes.success : exitCodes.usage
    }
  }),
  Effect.provideService(CliOutput.Presenter, presenter),
  Effect.provideService(CliConfig.CliConfig, {
    builtIns: [GlobalFlag.Help, GlobalFlag.Version, GlobalFlag.Completions]
  }),
  Effect.provide(layer)
)

const exitCodeOf = (exit: Exit.Exit<unknown, unknown>): number => {
  if (Exit.isSuccess(exit)) return Number(exit.value)
  if (Cause.hasInterruptsOnly(exit.cause)) return exitCodes.interrupted
  process.stderr.write(`This is a fault in bxagents. Please report it.\n${Cause.pretty(exit.cause)}\n`)
  return exitCodes.fault
}

let finished = false

/** Exits once all is printed, even if a step has left a timer or a socket behind. */
const exitWith = (code: number) => {
  finished = true
  const pending = [process.stdout, process.stderr].find((stream) => stream.writableLength > 0 && !stream.destroyed)
  if (pending === undefined) process.exit(code)
  else setTimeout(exitWith, 1, code)
}

// A reader such as `head` may leave early. That is no reason to stop half-way through a build.
process.stdout.on("error", () => {})
process.on("exit", () => {
  if (finished) return
  process.stderr.write(
    "error: The process was ended from within, most likely by a step. Make the step throw instead.\n"
  )
  process.exitCode = exitCodes.fault
})
NodeRuntime.runMain(program, { disableErrorReporting: true, teardown: (exit) => exitWith(exitCodeOf(exit)) })

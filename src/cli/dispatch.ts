/** Parses the arguments and runs the command that they name. */
import * as CliConfig from "effect/cli/CliConfig"
import * as CliError from "effect/cli/CliError"
import * as CliOutput from "effect/cli/CliOutput"
import * as Command from "effect/cli/Command"
import * as GlobalFlag from "effect/cli/GlobalFlag"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import { version } from "../version.ts"
import { bxagents } from "./commands.ts"
import { type Handler, Unsuccessful } from "./Invocation.ts"
import { oneLine } from "./render/text.ts"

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

export const dispatch: Handler<ReadonlyArray<string>> = (args) =>
  Command.runWith(bxagents, { version })(args).pipe(
    Effect.catchIf(CliError.isCliError, (error) =>
      error._tag === "ShowHelp" && error.errors.length === 0
        ? Effect.void
        : Effect.fail(new Unsuccessful({ fault: "usage" }))
    ),
    Effect.provideService(CliOutput.Presenter, presenter),
    Effect.provideService(CliConfig.CliConfig, {
      builtIns: [GlobalFlag.Help, GlobalFlag.Version, GlobalFlag.Completions]
    })
  )

/** Parses the arguments and runs the command that they name. */
import * as CliConfig from "effect/cli/CliConfig"
import * as CliError from "effect/cli/CliError"
import * as CliOutput from "effect/cli/CliOutput"
import * as Command from "effect/cli/Command"
import * as GlobalFlag from "effect/cli/GlobalFlag"
import { TerminalCapabilities } from "effect/cli/TerminalCapabilities"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import { layer } from "../node/layer.ts"
import { version } from "../version.ts"
import { bxagents } from "./commands.ts"
import { type Handler, Unsuccessful } from "./Handler.ts"
import { renderHelp } from "./render/help.ts"
import { oneLine, painter } from "./render/text.ts"

/** A bare `bxagents` asks for help; any other incomplete command is wrong usage. */
const isBare = (commandPath: ReadonlyArray<string>): boolean => commandPath.length === 1

/** Wrong usage leaves standard output clean, since a script may be reading it. */
const presenter: CliOutput.Presenter = {
  present: (event) => {
    if (event._tag === "Version") return CliOutput.defaultPresenter.present(event)
    if (event._tag === "Help" && (event.reason === "Requested" || isBare(event.commandPath))) {
      return TerminalCapabilities.use(({ canColor }) => Console.log(renderHelp(event.helpDoc, painter(canColor))))
    }
    const problems =
      event._tag === "Help"
        ? ["A subcommand is missing."]
        : event.errors.map(({ message }) => oneLine(message.replace(/\n+\s*(?=Did you mean)/, ". ")))
    const advice = `Run \`${event.commandPath.join(" ")} --help\` to see how it is used.`
    return Console.error([...problems.map((problem) => `error: ${problem}`), advice].join("\n"))
  }
}

export const dispatch: Handler<ReadonlyArray<string>, never> = (args) =>
  Command.runWith(bxagents, { version })(args).pipe(
    Effect.catchIf(CliError.isCliError, (error) =>
      error._tag === "ShowHelp" && error.errors.length === 0 && isBare(error.commandPath)
        ? Effect.void
        : Effect.fail(new Unsuccessful({ fault: "usage" }))
    ),
    Effect.provideService(CliOutput.Presenter, presenter),
    Effect.provideService(CliConfig.CliConfig, {
      builtIns: [GlobalFlag.Help, GlobalFlag.Version, GlobalFlag.Completions]
    }),
    Effect.provide(layer)
  )

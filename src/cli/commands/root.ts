/** The top command, whose flags all others share. */
import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import * as Option from "effect/Option"
import type { Flags } from "../Invocation.ts"

export const toggle = (name: string, description: string): Flag.Flag<boolean> =>
  Flag.Boolean(name).pipe(Flag.withoutNegation, Flag.withDescription(description), Flag.withDefault(false))

export const optionalText = (name: string, metavar: string, description: string): Flag.Flag<string | undefined> =>
  Flag.String(name).pipe(
    Flag.withMetavar(metavar),
    Flag.withDescription(description),
    Flag.optional,
    Flag.map(Option.getOrUndefined)
  )

/** The first is the default. */
export const format = <const Formats extends readonly [string, ...Array<string>]>(
  ...formats: Formats
): Flag.Flag<Formats[number]> =>
  Flag.Literals("format", formats).pipe(
    Flag.withMetavar("<name>"),
    Flag.withDescription("Output"),
    Flag.withDefault(formats[0])
  )

export const root: Command.Command<"bxagents", Flags, Flags> = Command.make("bxagents").pipe(
  Command.withSharedFlags({
    root: optionalText("root", "<folder>", "The project's folder"),
    config: optionalText("config", "<file>", "The config file"),
    json: toggle("json", "Print the report as JSON")
  }),
  Command.withDescription("Builds Agent Skills and BoxLang tools into a ColdBox app."),
  Command.withExamples([
    { command: "bxagents init && bxagents build", description: "Start a project and build it" },
    { command: "source <(bxagents --completions bash)", description: "Turn on completions in this shell" }
  ])
)

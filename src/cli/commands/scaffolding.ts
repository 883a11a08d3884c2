/** The commands that add files to a project. */
import * as Argument from "effect/cli/Argument"
import * as CliError from "effect/cli/CliError"
import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import * as Path from "effect/Path"
import { type Failure, makeReport, reportOf } from "../../report/BuildReport.ts"
import * as Invocation from "../Invocation.ts"
import { harmless } from "../render/text.ts"
import { optionalText, root } from "./root.ts"
import type { Subcommand } from "./Subcommand.ts"

const scaffold = Effect.promise(() => import("../../pipeline/scaffold.ts"))

const announce = <R>(
  { conclude }: Invocation.Invocation,
  creating: Effect.Effect<ReadonlyArray<string>, Failure, R>,
  next: string
) =>
  Effect.matchEffect(creating, {
    onFailure: (failure) => conclude(reportOf(failure), () => []),
    onSuccess: (files) =>
      conclude(makeReport({ written: files.length }), () => [...files.map((file) => `Created ${harmless(file)}`), next])
  })

export const init: Subcommand<"init"> = Command.make(
  "init",
  {},
  Effect.fnUntraced(function* () {
    const [flags, path, Scaffold] = [yield* root, yield* Path.Path, yield* scaffold]
    const creating = Scaffold.init(
      flags.root ?? path.dirname(flags.config ?? "."),
      flags.config && path.resolve(flags.config)
    )
    yield* announce(yield* Invocation.make(flags), creating, "The project is ready. Next: bxagents build")
  })
).pipe(
  Command.withDescription("Start a project, keeping whatever exists"),
  Command.withExamples([{ command: "bxagents init --root support-bot", description: "Start one in a new folder" }])
)

const skillName = Argument.String("name").pipe(
  Argument.withDescription("Lower-case letters, digits and hyphens"),
  Argument.mapEffect(
    Effect.fnUntraced(function* (name) {
      const { isValidName, nameRule } = yield* Effect.promise(() => import("../../skills/rules.ts"))
      if (isValidName(name)) return name
      return yield* new CliError.InvalidValue({
        option: "name",
        kind: "argument",
        value: name,
        expected: `a skill name. ${nameRule}`
      })
    })
  )
)

const skill = Command.make(
  "skill",
  { name: skillName, description: optionalText("description", "<text>", "What it does, and when to use it") },
  Effect.fnUntraced(function* ({ description = "", name }) {
    const invocation = yield* Invocation.make(yield* root)
    const { addSkill } = yield* scaffold
    const creating = Effect.flatMap(invocation.load, (config) => addSkill(config, name, description))
    yield* announce(invocation, creating, "Write its instructions there. Next: bxagents build")
  })
).pipe(
  Command.withDescription("Add a skill"),
  Command.withExamples([{ command: 'bxagents add skill triage --description "Sorts new bug reports."' }])
)

export const add: Subcommand<"add"> = Command.make("add").pipe(
  Command.withDescription("Add a skill to the project"),
  Command.withSubcommands([skill])
)

/** The commands, with their flags and their help. */
import type { NodeServices } from "@effect/platform-node/NodeServices"
import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import { format, optionalText, skillName, targets, toggle } from "./flags.ts"
import type { Flags, Handler, Unsuccessful } from "./Handler.ts"

const root = Command.make("bxagents").pipe(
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

/** Each handler is loaded when its command runs, so that none pays for the others. */
const handledBy = <Options>(load: () => Promise<Handler<Options & Flags>>) =>
  Effect.fnUntraced(function* (options: Options) {
    const handle = yield* Effect.promise(load)
    yield* handle({ ...options, ...(yield* root) })
  })

const explain = toggle("explain", "Say why each step ran")

const build = Command.make(
  "build",
  {
    targets,
    force: toggle("force", "Run every step, trusting no state or cache"),
    dryRun: toggle("dry-run", "Say what would be done, and change nothing"),
    check: toggle("check", "Fail if an output in the project is out of date"),
    format: format("github", "sarif"),
    explain
  },
  handledBy(async () => (await import("./handlers/build.ts")).build)
).pipe(
  Command.withDescription("Build the app, redoing only what changed"),
  Command.withExamples([
    { command: "bxagents build --explain", description: "Build, and see why each step ran" },
    { command: "bxagents build --check --format github", description: "In CI, fail for stale committed outputs" },
    { command: "bxagents build deploy", description: "Run one step and what it needs" }
  ])
)

const watch = Command.make(
  "watch",
  { targets, explain },
  handledBy(async () => (await import("./handlers/watch.ts")).watch)
).pipe(
  Command.withDescription("Build on every change"),
  Command.withExamples([{ command: "bxagents watch --json", description: "Print one line of JSON for each build" }])
)

const check = Command.make(
  "check",
  { strict: toggle("strict", "Fail on warnings too"), format: format("github", "sarif") },
  handledBy(async () => (await import("./handlers/check.ts")).check)
).pipe(
  Command.withDescription("Validate and lint the project, writing nothing"),
  Command.withExamples([
    {
      command: "bxagents check --strict --format github",
      description: "Annotate a pull request, and fail on any warning"
    },
    { command: "bxagents check --format sarif > skills.sarif", description: "Write a log for code scanning" }
  ])
)

const list = Command.make(
  "list",
  { format: format("prompt") },
  handledBy(async () => (await import("./handlers/list.ts")).list)
).pipe(
  Command.withDescription("List the skills, with their size and prompt cost"),
  Command.withExamples([{ command: "bxagents list --format prompt", description: "Print the <available_skills> XML" }])
)

const graph = Command.make(
  "graph",
  { format: format("mermaid", "dot") },
  handledBy(async () => (await import("./handlers/graph.ts")).graph)
).pipe(
  Command.withDescription("Draw the steps and what each needs"),
  Command.withExamples([
    { command: "bxagents graph --format dot | dot -Tsvg > steps.svg", description: "Make a picture" }
  ])
)

const init = Command.make(
  "init",
  {},
  handledBy(async () => (await import("./handlers/scaffold.ts")).init)
).pipe(
  Command.withDescription("Start a project, keeping whatever exists"),
  Command.withExamples([{ command: "bxagents init --root support-bot", description: "Start one in a new folder" }])
)

const skill = Command.make(
  "skill",
  { name: skillName, description: optionalText("description", "<text>", "What it does, and when to use it") },
  handledBy(async () => (await import("./handlers/scaffold.ts")).addSkill)
).pipe(
  Command.withDescription("Add a skill"),
  Command.withExamples([{ command: 'bxagents add skill triage --description "Sorts new bug reports."' }])
)

const add = Command.make("add").pipe(
  Command.withDescription("Add a skill to the project"),
  Command.withSubcommands([skill])
)

const clean = Command.make(
  "clean",
  { force: toggle("force", "Also remove what was set aside or preserved") },
  handledBy(async () => (await import("./handlers/clean.ts")).clean)
).pipe(
  Command.withDescription("Remove what builds wrote into the outDir"),
  Command.withExamples([{ command: "bxagents clean --root apps/support", description: "Clean another project" }])
)

export const bxagents: Command.Command<
  "bxagents",
  Required<Flags>,
  Required<Flags>,
  Unsuccessful,
  NodeServices
> = Command.withSubcommands(root, [build, watch, check, list, graph, init, add, clean])

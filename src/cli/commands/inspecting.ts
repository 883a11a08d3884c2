/** The commands that only read. Each loads its own code, so that a build does not pay for it. */
import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import * as Check from "../../pipeline/check.ts"
import type { ListedSkill } from "../../pipeline/list.ts"
import { makeReport } from "../../report/BuildReport.ts"
import { toCatalogEntry } from "../../skills/Skill.ts"
import * as Invocation from "../Invocation.ts"
import * as Progress from "../progress.ts"
import { checkSummary } from "../render/summary.ts"
import { format, root, toggle } from "./root.ts"
import type { Subcommand } from "./Subcommand.ts"

export const check: Subcommand<"check"> = Command.make(
  "check",
  { strict: toggle("strict", "Fail on warnings too"), format: format("text", "github", "sarif") },
  Effect.fnUntraced(function* (options) {
    const flags = yield* root
    const invocation = yield* Invocation.make(flags, options.format !== "text")
    const { log, result } = invocation.screen
    const { finish, onEvent } = yield* Progress.make(invocation.screen)
    const found = yield* invocation.report((config) => Check.check(config, { onEvent }))
    const report = { ...found, ok: found.ok && !(options.strict && found.warnings.length > 0) }
    finish()

    if (flags.json || options.format === "text")
      yield* invocation.show(report, () => [checkSummary(report, result.paint)], Infinity)
    else {
      const { toAnnotations, toSarif } = yield* Effect.promise(() => import("../render/ci.ts"))
      const { diagnostics, pathOf } = yield* invocation.diagnose(report)
      const lines = options.format === "sarif" ? [toSarif(diagnostics, pathOf)] : toAnnotations(diagnostics, pathOf)
      lines.forEach(result.print)
      log.print(checkSummary(report, log.paint))
    }
    yield* Invocation.verdict(report)
  }, Effect.scoped)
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

export const list: Subcommand<"list"> = Command.make(
  "list",
  { format: format("text", "prompt") },
  Effect.fnUntraced(function* (options) {
    const flags = yield* root
    const invocation = yield* Invocation.make(flags, true)
    const { columns, result } = invocation.screen
    const [List, { estimateTokens, toPrompt }, { toTable }] = yield* Effect.promise(() =>
      Promise.all([import("../../pipeline/list.ts"), import("../../skills/prompt.ts"), import("../render/table.ts")])
    )
    let skills: ReadonlyArray<ListedSkill> = []
    const report = yield* invocation.report((config) =>
      Effect.map(List.list(config), (listing) => ({
        ...listing.report,
        skills: (skills = listing.skills).map(toCatalogEntry)
      }))
    )
    const prompt = flags.json ? "" : yield* toPrompt(skills)
    yield* invocation.conclude(report, () => [
      options.format === "prompt" ? prompt : toTable(skills, estimateTokens(prompt), columns(), result.paint)
    ])
  })
).pipe(
  Command.withDescription("List the skills, with their size and prompt cost"),
  Command.withExamples([{ command: "bxagents list --format prompt", description: "Print the <available_skills> XML" }])
)

export const graph: Subcommand<"graph"> = Command.make(
  "graph",
  { format: format("text", "mermaid", "dot") },
  Effect.fnUntraced(function* (options) {
    const invocation = yield* Invocation.make(yield* root, true)
    const [Graph, { draw }] = yield* Effect.promise(() =>
      Promise.all([import("../../pipeline/graph.ts"), import("../render/graph.ts")])
    )
    const report = yield* invocation.report((config) =>
      Effect.map(Graph.graph(config), (steps) => makeReport({ graph: steps }))
    )
    yield* invocation.conclude(report, () => [draw(report.graph ?? [], options.format, invocation.screen.result.paint)])
  })
).pipe(
  Command.withDescription("Draw the steps and what each needs"),
  Command.withExamples([
    { command: "bxagents graph --format dot | dot -Tsvg > steps.svg", description: "Make a picture" }
  ])
)

/** The built-in workflows as Effects, for programs that call them one by one. The pipeline's steps call the same functions. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Digest from "../disk/Digest.ts"
import type { Outcome } from "../engine/Definition.ts"
import type { CatalogEntry } from "../report/BuildReport.ts"
import { type BuildFailed, type Failure, refuse } from "../report/Failure.ts"
import { assignNames, validSkills } from "../skills/names.ts"
import * as Parse from "../skills/parse.ts"
import { scanSources } from "../skills/scan.ts"
import type { NamedSkill, ParsedSkill, Skill, SkillFile } from "../skills/Skill.ts"
import type { Findings, Sources } from "../skills/Sources.ts"
import type { Needed } from "./build.ts"
import * as ChangeSets from "./changeSets.ts"
import type { AnyConfig, Given, Nested, Part, PartsOf, SkillsSource } from "./Config.ts"
import { open } from "./open.ts"
import type { Services } from "./pipeline.ts"
import { runSteps } from "./run.ts"
import * as Settings from "./Settings.ts"
import * as StepGraph from "./StepGraph.ts"

/** One project, with its outDir held for as long as the layer is provided. */
export class Project extends Context.Service<
  Project,
  {
    readonly settings: Settings.Settings
    /** Read, made and transformed once. */
    readonly sources: Effect.Effect<Sources, Failure>
    readonly within: <A, E>(effect: Effect.Effect<A, E, Services>) => Effect.Effect<A, E>
  }
>()("bxagents/Project") {}

const openProject = Effect.fnUntraced(function* (config: AnyConfig) {
  const graph = yield* StepGraph.make(yield* Settings.resolve(config), [])
  const { finishCache, services } = yield* open(graph, { readOnly: false })
  const within = Effect.provideContext(Context.merge(yield* Effect.context<never>(), services))
  const sources = Effect.gen(function* () {
    const { errors, outcomes } = yield* runSteps(
      graph,
      StepGraph.only(graph, [graph.sources]).map(StepGraph.withLanding(graph, { onlyChecks: false, outDir: false }))
    )
    yield* Effect.andThen(finishCache, refuse(errors))
    return yield* (outcomes.get(graph.sources) as Outcome<Sources>).value
  })
  return Project.of({
    settings: graph.settings,
    sources: yield* Effect.cached(within(sources)),
    within: Effect.provideContext(services)
  })
})

/**
 * Opens a project for the workflows. Of the config's steps, only those that make or change skills play a part.
 *
 * @example
 * ```ts
 * import { checkDuplicates, cleanTarget, copyTree, parse, projectLayer, publish, resolveNames, scan, writeConfig } from "bxagents"
 * import { Effect } from "effect"
 *
 * export const program = Effect.gen(function* () {
 *   const named = yield* resolveNames(yield* parse(yield* scan))
 *   const skills = yield* checkDuplicates(named)
 *   yield* publish([yield* cleanTarget(named), yield* copyTree(named), yield* writeConfig(skills)])
 * }).pipe(Effect.provide(projectLayer({ root: "my-project" })))
 * ```
 */
export const projectLayer = <
  Steps extends Nested<Part> = never,
  From extends Part | SkillsSource = never,
  Transforms extends Part = never,
  Provided = never,
  LayerError = never,
  LayerNeeds = never
>(
  config: Given<Steps, From, Transforms, Provided, LayerError, LayerNeeds> = {}
): Layer.Layer<
  Project,
  Failure,
  Needed<PartsOf<never, From, Transforms>, Provided, never> | ([From | Transforms] extends [never] ? never : LayerNeeds)
> => Layer.effect(Project, openProject(config as AnyConfig))

/**
 * Reads the sources and finds the skills' files.
 *
 * @example
 * ```ts
 * import { scan } from "bxagents"
 * import { Effect } from "effect"
 *
 * export const files = Effect.map(scan, ({ skills }) => skills.map(({ file }) => file))
 * ```
 */
export const scan: Effect.Effect<Findings<SkillFile>, Failure, Project> = Project.use(({ settings, sources, within }) =>
  Effect.flatMap(sources, (all) => within(scanSources(all, { makesApp: settings.app !== undefined, claims: [] })))
).pipe(Effect.withSpan("bxagents.scan"))

/**
 * Reads each skill's frontmatter. A broken file is passed on among the `problems`.
 *
 * @example
 * ```ts
 * import { parse, scan } from "bxagents"
 * import { Effect } from "effect"
 *
 * export const problems = Effect.map(Effect.flatMap(scan, parse), (parsed) => parsed.problems)
 * ```
 */
export const parse: (scanned: Findings<SkillFile>) => Effect.Effect<Findings<ParsedSkill>, Failure, Project> =
  Effect.fn("bxagents.parse")(function* (scanned) {
    return Parse.gather(scanned, yield* (yield* Project).within(Parse.resultsOf(scanned.sources, scanned.skills)))
  })

/**
 * Names each skill, and drops those that an earlier skills folder shadows.
 *
 * @example
 * ```ts
 * import { parse, resolveNames, scan } from "bxagents"
 * import { Effect } from "effect"
 *
 * export const named = scan.pipe(Effect.flatMap(parse), Effect.flatMap(resolveNames))
 * ```
 */
export const resolveNames: (parsed: Findings<ParsedSkill>) => Effect.Effect<Findings<NamedSkill>> = Effect.fn(
  "bxagents.resolveNames"
)((parsed) => Effect.sync(() => assignNames(parsed)))

/**
 * Fails with every duplicate name and every problem found so far.
 *
 * @example
 * ```ts
 * import { checkDuplicates, parse, resolveNames, scan } from "bxagents"
 * import { Effect } from "effect"
 *
 * export const skills = scan.pipe(Effect.flatMap(parse), Effect.flatMap(resolveNames), Effect.flatMap(checkDuplicates))
 * ```
 */
export const checkDuplicates: (named: Findings<NamedSkill>) => Effect.Effect<ReadonlyArray<Skill>, BuildFailed> =
  Effect.fn("bxagents.checkDuplicates")((named) => validSkills(named))

/**
 * Asks `publish` to remove all that a clean build of these skills would not put into the outDir.
 *
 * @example
 * ```ts
 * import { cleanTarget, type Findings, type NamedSkill, publish } from "bxagents"
 * import { Effect } from "effect"
 *
 * export const prune = (named: Findings<NamedSkill>) => Effect.flatMap(cleanTarget(named), (changes) => publish([changes]))
 * ```
 */
export const cleanTarget: (named: Findings<NamedSkill>) => Effect.Effect<ChangeSets.ChangeSet, never, Project> =
  Effect.fn("bxagents.cleanTarget")((named) => Project.useSync(({ settings }) => ChangeSets.cleaning(settings, named)))

/**
 * Gives the copies of these skills, of `tools/` and of `app/`.
 *
 * @example
 * ```ts
 * import { copyTree, type Findings, type NamedSkill } from "bxagents"
 *
 * export const withoutDrafts = (named: Findings<NamedSkill>) =>
 *   copyTree({ ...named, skills: named.skills.filter(({ name }) => !name.startsWith("draft-")) })
 * ```
 */
export const copyTree: (named: Findings<NamedSkill>) => Effect.Effect<ChangeSets.ChangeSet, never, Project> = Effect.fn(
  "bxagents.copyTree"
)((named) => Project.useSync(({ settings }) => ChangeSets.copies(settings, named)))

/**
 * Gives the generated files, with these skills in the catalog.
 *
 * @example
 * ```ts
 * import { writeConfig } from "bxagents"
 *
 * export const emptyCatalog = writeConfig([])
 * ```
 */
export const writeConfig: (
  skills: ReadonlyArray<CatalogEntry>
) => Effect.Effect<ChangeSets.ChangeSet, Failure, Project> = Effect.fn("bxagents.writeConfig")(function* (skills) {
  const { settings, sources, within } = yield* Project
  return yield* within(ChangeSets.generated(settings, ChangeSets.ownApp(yield* sources), skills))
})

/**
 * Applies change sets to the outDir, and gives a digest of the app.
 *
 * @example
 * ```ts
 * import { publish, writeConfig } from "bxagents"
 * import { Effect } from "effect"
 *
 * export const digest = Effect.flatMap(writeConfig([]), (changes) => publish([changes]))
 * ```
 */
export const publish: (changes: ReadonlyArray<ChangeSets.ChangeSet>) => Effect.Effect<string, Failure, Project> =
  Effect.fn("bxagents.publish")(function* (changes) {
    const { settings, within } = yield* Project
    const publication = { id: Digest.unique(), only: [""], spared: [], changes: Effect.succeed(changes) }
    return (yield* within(ChangeSets.publishChanges(settings, publication))).appDigest
  })

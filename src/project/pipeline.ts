/** The built-in steps, from top to bottom. */
import * as Effect from "effect/Effect"
import * as Layout from "../coldbox/layout.ts"
import type * as Destination from "../destination/Destination.ts"
import * as Digest from "../disk/Digest.ts"
import { pauseIfDue } from "../disk/paced.ts"
import { Run } from "../disk/Run.ts"
import type { Definition, Outcome, Turn } from "../engine/Definition.ts"
import { ownerOf, vertexOf } from "../engine/Plan.ts"
import type { Step } from "../engine/Step.ts"
import { perform, type Product, type Services as WorkServices, type Work } from "../engine/Work.ts"
import * as Files from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import type { Failure } from "../report/Failure.ts"
import { assignNames, validSkills } from "../skills/names.ts"
import * as Parse from "../skills/parse.ts"
import * as Published from "../skills/published.ts"
import * as ReadSources from "../skills/readSources.ts"
import { scanSources } from "../skills/scan.ts"
import type { Findings, Sources } from "../skills/Sources.ts"
import * as builtin from "./builtin.ts"
import * as ChangeSets from "./changeSets.ts"
import { publishStep, type Publishing } from "./publishStep.ts"
import type { Settings } from "./Settings.ts"

export type Services = WorkServices | Destination.Services

export interface Pipeline {
  readonly steps: ReadonlyArray<Definition<Services>>
  /** The step that gives the sources with all transforms applied. */
  readonly sources: string
}

type Named = { readonly name: string }

const step = (
  { name }: Named,
  needs: ReadonlyArray<Named>,
  execute: (turn: Turn) => Effect.Effect<Outcome, Failure, Services>,
  more: Partial<Definition<Services>> = {}
): Definition<Services> => ({
  ...vertexOf({ name, needs: Object.fromEntries(needs.map((need) => [need.name, need])) }),
  manual: false,
  check: false,
  gate: false,
  // Most of these steps never wait for anything, and in a row they would hold the thread for long.
  execute: (turn) => Effect.flatMap(pauseIfDue, () => execute(turn)),
  ...more
})

const valueOf = <A>(turn: Turn, { name }: Step<A>) => turn.outcomeOf<A>(name).value

/** Work without items. Nothing of it is stored but its digest, so it is done again if a later step asks for it. */
const computing = <A>(
  product: Effect.Effect<Product<A>, Failure, Services>,
  facts: Work<A, Services>["facts"] = {}
): Work<A, Services> => ({ facts, gather: () => product })

const found = <S>(findings: Findings<S>): Product<Findings<S>> => ({
  value: Effect.succeed(findings),
  warnings: findings.warnings
})

const staged = (changes: ChangeSets.ChangeSet): Product<ChangeSets.ChangeSet> => ({
  value: Effect.succeed(changes),
  files: changes.files
})

const scanOptions = ({ app, steps }: Settings) => {
  const claimants = steps
    .filter(({ options }) => options.inProject !== true && options.manual !== true)
    .map(({ options: { name, outputs = [] } }) => ({ name, outputs: outputs.filter(Layout.isInApp) }))
    .filter(({ outputs }) => outputs.length > 0)
  return {
    makesApp: app !== undefined,
    claimants,
    claims: claimants.map((claimant) => Files.reserved(ownerOf(claimant), claimant.outputs))
  }
}

export const pipeline = (settings: Settings, publishing: Publishing): Pipeline => {
  const {
    checkDuplicates,
    cleanTarget,
    copyTree,
    lint,
    parse,
    publish,
    resolveNames,
    scan,
    skillContents,
    writeConfig
  } = builtin
  const makers = settings.sources.skills.flatMap((source) => ("step" in source ? [{ name: source.step }] : []))
  const chain = [ReadSources.stepName, ...settings.transforms.map(({ options }) => options.name)]
  const sources = { name: chain.at(-1)! } as Step<Sources>
  let reading: ReadSources.SourceReading
  const findChange = (evenIfUndone: boolean) => Effect.suspend(() => reading.findChange(evenIfUndone))
  const { claimants, ...scanning } = scanOptions(settings)

  const steps = [
    step({ name: ReadSources.stepName }, makers, (turn) =>
      Effect.flatMap(ReadSources.read(turn, settings.sources), (read) => perform(turn, (reading = read).work))
    ),

    ...settings.transforms.map((transform, at) => {
      const vertex = vertexOf(transform.options)
      const execute = Effect.fnUntraced(function* (turn: Turn) {
        const { transformStep } = yield* Effect.promise(() => import("../skills/transformStep.ts"))
        return yield* transformStep(transform, turn, turn.outcomeOf<Sources>(chain[at]!))
      })
      return step(vertex, [], execute, { ...vertex, needs: { ...vertex.needs, "\0sources": chain[at]! } })
    }),

    step(scan, [sources], (turn) => {
      const findings = Effect.flatMap(valueOf(turn, sources), (all) => scanSources(all, scanning))
      // An edit to any other file than a SKILL.md leaves this digest as it was, and so parses nothing.
      const product = Effect.map(findings, (all) => ({
        ...found(all),
        digest: () => Digest.ofJson([all.skills, all.sources.folders, all.problems.map(({ message }) => message)])
      }))
      return perform(turn, computing(product, { setup: [["the config", Digest.ofJson(claimants)]] }))
    }),

    step(parse, [scan], (turn) =>
      perform(turn, {
        items: {
          list: Effect.map(valueOf(turn, scan), Parse.itemsOf),
          runTogether: (stale) =>
            Effect.flatMap(valueOf(turn, scan), (scanned) => {
              const earlier = new Map(stale.map(({ at, result }) => [scanned.skills[at]!, result]))
              return Parse.resultsOf(scanned.sources, [...earlier.keys()], earlier)
            }),
          shared: "",
          areReported: false,
          originOf: Files.empty.originOf
        },
        gather: ({ results }) =>
          Effect.map(valueOf(turn, scan), (scanned) =>
            found(
              Parse.gather(
                scanned,
                results.map(({ result }) => result as string)
              )
            )
          )
      })
    ),

    // With several skills folders, it also depends on which entries they share.
    step(resolveNames, settings.sources.skills.length > 1 ? [parse, sources] : [parse], (turn) =>
      perform(turn, computing(Effect.map(valueOf(turn, parse), (parsed) => found(assignNames(parsed)))))
    ),

    step(checkDuplicates, [resolveNames], (turn) => {
      const product = Effect.gen(function* () {
        const skills = yield* validSkills(yield* valueOf(turn, resolveNames))
        ;(yield* Run).state.setJson(checkDuplicates.name, "count", skills.length)
        return { value: Effect.succeed(skills), digest: () => Digest.ofJson(skills) }
      })
      return perform(turn, computing(product))
    }),

    step(
      skillContents,
      [resolveNames, sources, checkDuplicates],
      Effect.fnUntraced(function* (turn) {
        const within = Effect.provideContext(yield* Effect.context<Services>())
        const product = Effect.gen(function* () {
          const named = yield* valueOf(turn, resolveNames)
          const files = Published.skillsFiles(named)
          return {
            value: yield* Effect.cached(
              within(Effect.suspend(() => Published.contentsOf(named.sources, named.skills)))
            ),
            files: {
              ...files,
              tree: files.tree.count > 0 ? files.tree : Tree.put(Tree.empty, Layout.skillsFolder, Tree.empty)
            },
            digest: () => Digest.of(files.tree.digest + turn.outcomeOf(resolveNames.name).digest)
          }
        })
        const elements = yield* Effect.cached(within(Effect.flatMap(valueOf(turn, resolveNames), Published.elementsOf)))
        const holds = within(Effect.map(findChange(true), (file) => file === undefined))
        return yield* perform(turn, { ...computing(product), extras: { isBulky: true, elements, holds } })
      }),
      { manual: true }
    ),

    step(
      lint,
      [resolveNames, sources],
      (turn) => {
        const product = Effect.gen(function* () {
          const Lint = yield* Effect.promise(() => import("../skills/lint.ts"))
          const warnings = yield* Lint.lint(yield* valueOf(turn, resolveNames), settings.app !== undefined)
          return { value: Effect.succeed(warnings), warnings, digest: () => Digest.ofJson(warnings) }
        })
        return perform(turn, { ...computing(product), always: "it follows links to any file" })
      },
      { manual: true }
    ),

    step(cleanTarget, [resolveNames, checkDuplicates], (turn) =>
      perform(
        turn,
        computing(Effect.map(valueOf(turn, resolveNames), (named) => staged(ChangeSets.cleaning(settings, named))))
      )
    ),

    step(copyTree, [resolveNames, sources, cleanTarget], (turn) =>
      perform(
        turn,
        computing(Effect.map(valueOf(turn, resolveNames), (named) => staged(ChangeSets.copies(settings, named))))
      )
    ),

    step(
      writeConfig,
      [checkDuplicates],
      Effect.fnUntraced(function* (turn) {
        const own = ChangeSets.ownApp(yield* turn.outcomeOf<Sources>(ReadSources.stepName).value)
        const setup = Digest.ofJson([settings.app, Layout.generatedPaths(own)])
        const generate = valueOf(turn, checkDuplicates).pipe(
          Effect.flatMap((skills) => ChangeSets.generated(settings, own, skills)),
          Effect.map(({ files }) => ({ result: "", files }))
        )
        // As an item it keeps its files, so that `publish` can have them without the catalog being written again.
        const item = { key: "", digest: turn.outcomeOf(checkDuplicates.name).digest, run: () => generate }
        return yield* perform<ChangeSets.ChangeSet, Services>(turn, {
          facts: { setup: [["the config", setup]] },
          items: {
            list: Effect.succeed([item]),
            shared: setup,
            areReported: false,
            isPublic: true,
            originOf: ChangeSets.generatedOrigin
          },
          gather: ({ files }) => Effect.succeed(staged({ files }))
        })
      }),
      { after: [copyTree.name] }
    ),

    step(publish, [cleanTarget, copyTree, writeConfig], (turn) =>
      publishStep(settings, publishing, turn, findChange(false))
    )
  ]
  return { steps, sources: sources.name }
}

/** The last built-in step: makes the outDir equal to the app, with the outputs of the steps that it has waited for. */
import * as Effect from "effect/Effect"
import * as Layout from "../coldbox/layout.ts"
import type * as Destination from "../destination/Destination.ts"
import * as Digest from "../disk/Digest.ts"
import { Run } from "../disk/Run.ts"
import { because, type Outcome, type Turn } from "../engine/Definition.ts"
import { unchanged } from "../engine/Freshness.ts"
import type { Vertex } from "../engine/Plan.ts"
import { Session } from "../engine/Session.ts"
import * as Files from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import { some } from "../report/wording.ts"
import { stepName as readSources } from "../skills/readSources.ts"
import type { Sources } from "../skills/Sources.ts"
import { type ChangeSet, ownApp, publishChanges } from "./changeSets.ts"
import type { Settings } from "./Settings.ts"

/** How one build's outputs in the outDir are shared out. It is filled in once the steps are chosen. */
export interface Publishing {
  /** The steps whose outputs land with the app. */
  gates: ReadonlyArray<Vertex>
  /** The outputs of the steps that land their own. */
  except: ReadonlyArray<string>
  /** Present in a build of named steps: the outputs of all others, which stay. */
  unselected: ReadonlyArray<string> | undefined
  /** `publish` notes here which files of fresh steps it had to put back. */
  readonly restored: Map<string, ReadonlyArray<string>>
}

export const nothingChosen = (): Publishing => ({ gates: [], except: [], unselected: undefined, restored: new Map() })

/** A dry run has not run the step, and can only count the files that it declares. */
export const declaredFileCount = ({ outputs }: Vertex): number => outputs.filter((path) => !path.endsWith("/")).length

export const publishStep = Effect.fnUntraced(function* (
  settings: Settings,
  { except, gates: all, restored, unselected }: Publishing,
  { outcomeOf, step }: Turn,
  findChange: Effect.Effect<string | undefined, Failure, Destination.Services>
): Effect.fn.Return<Outcome<string>, Failure, Destination.Services | Session> {
  const { force, outDir, platform } = yield* Run
  const { dryRun, guard } = yield* Session
  yield* refuse(guard.takeLate())
  const usersCode = [...step.after, ...settings.transforms.map(({ options }) => options.name)]
  if (!dryRun && usersCode.some((name) => outcomeOf(name).status === "ran")) {
    const file = yield* findChange
    if (file !== undefined) return yield* platform.describe(platform.resolve(file), "copy", "CHANGED")
  }

  const needs = Object.values(step.needs).map(outcomeOf<ChangeSet>)
  const isPending = ({ name }: Vertex) => outcomeOf(name).isPending === true
  const [gates, pending] = [all.filter((gate) => !isPending(gate)), all.filter(isPending)]
  const changes = Effect.gen(function* () {
    const outputs = yield* Effect.forEach(gates, ({ name }) => outcomeOf(name).files)
    if (settings.app !== undefined && gates.some((gate) => gate.outputs.some(Layout.isInApp))) {
      yield* refuse(
        Files.merge([...Layout.reserved(ownApp(yield* outcomeOf<Sources>(readSources).value)), ...outputs]).conflicts
      )
    }
    return [...(yield* Effect.forEach(needs, ({ value }) => value)), ...outputs.map((files) => ({ files }))]
  })
  const spared = [...(unselected ?? []), ...pending.flatMap(({ outputs }) => outputs)]
  const declared = all.flatMap(({ outputs }) => outputs)
  const { appDigest, removed, tree, written } = yield* publishChanges(settings, {
    id: Digest.ofJson(
      [...needs, ...gates.map(({ name }) => outcomeOf(name))].map(({ digest }) => digest).concat(spared)
    ),
    only:
      unselected === undefined
        ? ["", ...declared.filter((output) => output.startsWith("."))]
        : [Layout.appFolder, ...declared],
    except,
    spared,
    changes
  })

  for (const { name } of written.length === 0 ? [] : gates.filter((gate) => outcomeOf(gate.name).status === "fresh")) {
    const own = (yield* outcomeOf(name).files).tree
    restored.set(
      name,
      written.filter((path) => Tree.at(own, path) !== undefined)
    )
  }
  // Steps that need publish see the whole outDir, and so depend on what the gates put beside the app too.
  const beside = all.filter(({ outputs }) => !outputs.every(Layout.isInApp)).map(({ name }) => outcomeOf(name).digest)
  const paths = [...written, ...removed, ...pending.flatMap(({ outputs }) => outputs)]
  return {
    status: paths.length > 0 || force ? "ran" : "fresh",
    reason:
      paths.length > 0 ? because(some(paths.map((path) => `${path} changed`))) : force ? because("forced") : unchanged,
    digest: pending.length > 0 ? Digest.unique() : Digest.ofJson([appDigest, beside]),
    value: Effect.succeed(appDigest),
    files: Effect.succeed(Files.inFolder(outDir, tree, platform.label(outDir))),
    folder: platform.native(outDir)
  }
})

import * as path from "node:path"
import * as Effect from "effect/Effect"
import * as Queue from "effect/Queue"
import * as Stream from "effect/Stream"
import { Watcher } from "../disk/Watcher.ts"
import { build, type BuildOptions, type Needed } from "../project/build.ts"
import * as builtin from "../project/builtin.ts"
import {
  type AnyConfig,
  type Config,
  type Given,
  type Nested,
  origin,
  type Part,
  type PartsOf,
  type SkillsSource
} from "../project/Config.ts"
import type { BuildReport } from "../report/BuildReport.ts"
import type { IoFailed } from "../report/Errors.ts"
import type { BuildFailed } from "../report/Failure.ts"
import { warning } from "../report/Warning.ts"
import { some } from "../report/wording.ts"
import { stepName as readSources } from "../skills/readSources.ts"
import * as NodeWatcher from "./NodeWatcher.ts"
import { slashed } from "./paths.ts"
import * as Rounds from "./Rounds.ts"

/** Lets an editor finish a save that takes several calls. */
const grace = "2 millis"

/** So many builds in a row, each started by files that changed during the one before, mean that a step feeds itself. */
const longestChain = 5

const builtInNames = new Set([readSources, ...Object.values(builtin).map(({ name }) => name)])

const loopWarning = ({ root = "." }: AnyConfig, paths: ReadonlyArray<string>) => {
  const files = paths.map((file) => slashed(path.relative(root, file)))
  const text = `Each build changes ${some(files)}, which a build also reads, so watch now waits for another change. Make the step write under \`out\`, or take that out of its \`inputs\`.`
  return warning("WatchLoop", text, { file: files[0], files })
}

/**
 * Builds now, and again on every change to what the last builds read. A failed build is a report like any other.
 * Given `loadConfig(root)`, it also follows the config file and all that it imports or reads.
 *
 * @example
 * ```ts
 * import { layer, loadConfig, watch } from "bxagents/node"
 * import { Console, Effect, Stream } from "effect"
 *
 * export const program = watch(loadConfig("my-project")).pipe(
 *   Stream.runForEach((report) => Console.log(report.ok)),
 *   Effect.provide(layer)
 * )
 * ```
 */
export const watch = <
  Steps extends Nested<Part> = never,
  From extends Part | SkillsSource = never,
  Transforms extends Part = never,
  Provided = never,
  LayerError = never,
  LayerNeeds = never,
  R = never
>(
  config:
    | Given<Steps, From, Transforms, Provided, LayerError, LayerNeeds>
    | Effect.Effect<Given<Steps, From, Transforms, Provided, LayerError, LayerNeeds>, BuildFailed, R>,
  options: Omit<BuildOptions, "force" | "dryRun"> = {}
): Stream.Stream<BuildReport, IoFailed, Needed<PartsOf<Steps, From, Transforms>, Provided, LayerNeeds> | R> =>
  Stream.unwrap(
    Effect.gen(function* () {
      // A change during a build waits here, however many there are, and starts the next one.
      const changes = yield* Queue.sliding<void>(1)
      const rounds = Rounds.make()
      let isRunningSteps = false
      const watcher = yield* NodeWatcher.make((file, isRename, isAssumed) => {
        if (isAssumed && isRunningSteps) return
        rounds.note(file, isRename)
        Queue.offerUnsafe(changes, undefined)
      })
      // The signature has made sure that the steps' services are provided.
      const load = (Effect.isEffect(config) ? config : Effect.succeed(config)) as Effect.Effect<
        Config<never>,
        BuildFailed,
        R
      >

      let loaded: Config<never> = {}
      const loadAndBuild = Effect.gen(function* () {
        const earlier = loaded[origin]?.evaluation
        loaded = yield* load
        if (earlier !== undefined && earlier !== loaded[origin]?.evaluation) {
          watcher.reset()
          loaded = yield* load
        }
        isRunningSteps = true
        return yield* build(loaded, options)
      })

      const settle = Effect.andThen(Effect.sleep(grace), Queue.clear(changes))
      let [echoes, chain, isDue] = [0, 0, true]
      const round = Effect.gen(function* () {
        if (!isDue) {
          yield* Effect.andThen(Queue.take(changes), settle)
          rounds.end()
          ;[echoes, chain] = [0, 0]
        }
        const report = yield* loadAndBuild.pipe(
          Effect.catch((failure) => Effect.succeed(failure.report)),
          Effect.provideService(Watcher, watcher)
        )
        yield* watcher.check
        const hasRunCode = report.steps.some(
          ({ name, status }) => status !== "fresh" && status !== "blocked" && !builtInNames.has(name)
        )
        // Events come a little after the writes that cause them.
        isDue = (yield* hasRunCode ? settle : Queue.clear(changes)).length > 0
        isRunningSteps = false
        if (!isDue) return report

        const { isEcho, repeated } = rounds.end()
        // One echo may be an edit and its undoing, of which the build saw only the first half.
        echoes = isEcho ? echoes + 1 : 0
        chain = hasRunCode && repeated.length > 0 ? chain + 1 : 0
        isDue = echoes < 2 && chain < longestChain
        return chain < longestChain
          ? report
          : { ...report, warnings: [...report.warnings, loopWarning(loaded, repeated)] }
      })
      return Stream.fromEffectRepeat(round)
    })
  )

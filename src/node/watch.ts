import * as Effect from "effect/Effect"
import * as Queue from "effect/Queue"
import * as Stream from "effect/Stream"
import * as Digest from "../disk/Digest.ts"
import { Watcher } from "../disk/Watcher.ts"
import type { AnyStep } from "../graph/Step.ts"
import { type Build, build, type BuildOptions } from "../pipeline/build.ts"
import { type Config, origin } from "../pipeline/Config.ts"
import type { BuildReport } from "../report/BuildReport.ts"
import type { BuildFailed } from "../report/Failure.ts"
import type { IoFailed } from "../report/Errors.ts"
import * as Echoes from "./Echoes.ts"
import * as NodeWatcher from "./NodeWatcher.ts"

/** Lets an editor finish a save that takes several calls. */
const grace = "2 millis"

/**
 * Builds now, and again on every change to what the last builds read. A failed build is a report like any other.
 * Given `loadConfig(root)`, it also follows the config file and its imports.
 */
export const watch = <S extends AnyStep = never, Provided = never, LayerError = never, LayerNeeds = never, R = never>(
  config:
    | Config<S, Provided, LayerError, LayerNeeds>
    | Effect.Effect<Config<S, Provided, LayerError, LayerNeeds>, BuildFailed, R>,
  options: Omit<BuildOptions, "force" | "dryRun"> = {}
): Stream.Stream<BuildReport, IoFailed, Effect.Services<Build<S, Provided, LayerError, LayerNeeds>> | R> =>
  Stream.unwrap(
    Effect.gen(function* () {
      // A change during a build waits here, however many there are, and starts the next one.
      const changes = yield* Queue.sliding<void>(1)
      const echoes = Echoes.make()
      const watcher = yield* NodeWatcher.make((path, isRename) => {
        echoes.note(path, isRename)
        Queue.offerUnsafe(changes, undefined)
      })
      const load = Effect.isEffect(config) ? config : Effect.succeed(config)

      let code: Digest.Digest | undefined
      const loadAndBuild = Effect.gen(function* () {
        const [earlier, loaded] = [code, yield* load]
        code = Digest.ofJson(loaded[origin]?.code ?? [])
        if (earlier === undefined || earlier === code) return yield* build(loaded, options)
        watcher.reset()
        return yield* build(yield* load, options)
      })
      const round = loadAndBuild.pipe(
        Effect.catch(({ report }) => Effect.succeed(report)),
        Effect.provideService(Watcher, watcher),
        Effect.tap(watcher.check)
      )

      const settle = Effect.andThen(Effect.sleep(grace), Queue.clear(changes))
      let echoCount = 0
      const nextChange = Effect.gen(function* () {
        if ((yield* settle).length > 0) {
          // One echo may be an edit and its undoing, of which the build saw only the first half.
          echoCount = echoes.endRound() ? echoCount + 1 : 0
          if (echoCount < 2) return
        }
        yield* Effect.andThen(Queue.take(changes), settle)
        echoes.endRound()
        echoCount = 0
      })
      return Stream.concat(Stream.fromEffect(round), Stream.fromEffectRepeat(Effect.andThen(nextChange, round)))
    })
  )

/** Finds a project's config file, and settles which folder is the root. */
import * as fs from "node:fs"
import * as path from "node:path"
import type { NodeServices } from "@effect/platform-node/NodeServices"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { Watcher } from "../../disk/Watcher.ts"
import type { Step } from "../../engine/Step.ts"
import { type AnyConfig, type Config, configFileNames } from "../../project/Config.ts"
import { BuildFailed, makeReport } from "../../report/Failure.ts"
import { InvalidConfig } from "../../report/Errors.ts"
import { slashed } from "../paths.ts"
import { tryLstat } from "../../disk/tryLstat.ts"
import type { Problems } from "./compile.ts"

/** What the steps of a file give and how they fail is not known until it runs. They may use Node's services. */
export type LoadedConfig = Config<Step<unknown, unknown, NodeServices>, never, unknown>

export interface LoadOptions {
  /** A config file of any name. A `root` that is given beside it wins over the file's own. */
  readonly file?: string | undefined
}

/** A broken link counts, so that it gives an error and not a build with the defaults. */
const isPresent = (file: string): boolean => tryLstat(file) !== undefined

/** The project's folder, as far as it can be told without reading a config. */
export const folderOf = (root: string | undefined, file: string | undefined): string =>
  path.resolve(root ?? path.dirname(file ?? "."))

const findAndLoad = Effect.fnUntraced(function* (
  folder: string,
  named: string | undefined,
  rootIsFixed: boolean
): Effect.fn.Return<AnyConfig, Problems> {
  const watcher = yield* Watcher
  const places = named === undefined ? configFileNames.map((name) => path.join(folder, name)) : [named]
  places.forEach((place) => watcher.path(place))
  const [file = named, rival] = places.filter(isPresent)
  if (file === undefined) return { root: folder }
  if (rival !== undefined)
    return yield* Effect.fail<Problems>([
      { file: rival, reason: `${path.basename(file)} is a config too. Keep only one.` }
    ])

  const real = yield* Effect.try({
    try: () => fs.realpathSync.native(file),
    catch: (): Problems => [{ file, reason: "There is no such config file. Check its path." }]
  })
  const { load } = yield* Effect.promise(() => import("./load.ts"))
  return yield* load(real, (own = ".") => (rootIsFixed ? folder : path.resolve(path.dirname(file), own)))
})

/**
 * Loads the config in the folder `root`, as the command line does. A project without one gets the defaults.
 *
 * @example
 * ```ts
 * import { build } from "bxagents"
 * import { layer, loadConfig } from "bxagents/node"
 * import { Effect } from "effect"
 *
 * export const report = loadConfig("my-project").pipe(Effect.flatMap(build), Effect.provide(layer))
 * ```
 */
export const loadConfig: (root?: string, options?: LoadOptions) => Effect.Effect<LoadedConfig, BuildFailed> = Effect.fn(
  "bxagents.loadConfig"
)(function* (root?: string, options: LoadOptions = {}): Effect.fn.Return<LoadedConfig, BuildFailed> {
  const named = options.file === undefined ? undefined : path.resolve(options.file)
  const folder = folderOf(root, named)
  const label = (file: string) => {
    const from = fs.existsSync(folder) && !file.startsWith(folder + path.sep) ? fs.realpathSync.native(folder) : folder
    return slashed(path.relative(from, file))
  }
  const config = yield* Effect.result(findAndLoad(folder, named, root !== undefined && named !== undefined))
  if (Result.isSuccess(config)) return config.success as LoadedConfig
  const errors = Arr.map(
    config.failure,
    (problem) => new InvalidConfig({ ...problem, file: problem.file && label(problem.file) })
  )
  return yield* new BuildFailed<never>({ errors, report: makeReport({ errors }) })
})

import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import * as Aside from "../destination/Aside.ts"
import { Syncs } from "../destination/Destination.ts"
import { erase, type Eraser } from "../destination/Eraser.ts"
import { coverage } from "../destination/inOutDir.ts"
import { checkOwner, lockFile, marker } from "../disk/OutDir.ts"
import { join } from "../disk/paths.ts"
import { namesIn } from "../disk/Platform.ts"
import { Run } from "../disk/Run.ts"
import type { BuildReport } from "../report/BuildReport.ts"
import { type BuildFailed, makeReport } from "../report/Failure.ts"
import { type Warning, warning } from "../report/Warning.ts"
import { some } from "../report/wording.ts"
import { type AnyConfig, origin } from "./Config.ts"
import { heldLocks, runLayer, type RunOptions } from "./open.ts"
import { conclude } from "./run.ts"
import * as Settings from "./Settings.ts"

export interface CleanOptions extends RunOptions {
  /** Also removes what no build wrote: what was set aside or preserved, and any other file but the outDir's own dot names. */
  readonly force?: boolean | undefined
}

const emptyOutDir = Effect.fnUntraced(function* ({ preserve }: Settings.Settings, force: boolean) {
  const { home, outDir, platform } = yield* Run
  const { written } = yield* Syncs
  const { disk, label } = platform
  const foreign: Array<string> = []
  const eraser: Eraser = {
    folder: outDir,
    covers: coverage({ only: [""], preserve: force ? [] : preserve }, yield* written.dotPaths),
    wasWritten: force ? () => Effect.succeed(true) : written.has,
    onForeign: (path) => (force ? disk.remove(join(outDir, path)) : Effect.sync(() => void foreign.push(path)))
  }
  let removed = 0
  for (const name of (yield* disk.list(outDir)).filter(eraser.covers)) removed += yield* erase(eraser, name, undefined)

  const hasAside = !force && (yield* namesIn(platform, join(home, Aside.folderName))).length > 0
  for (const name of yield* disk.list(home))
    if (name !== lockFile && !(hasAside && name === Aside.folderName)) yield* disk.remove(join(home, name))
  const left = (yield* disk.list(outDir)).filter((name) => name !== marker)
  if (left.length === 0 && !hasAside) yield* disk.remove(join(home, lockFile))

  const files = (foreign.length > 0 ? foreign : left).map((path) => label(join(outDir, path)))
  const mend = "`clean --force` removes all but the dot names directly in the outDir."
  const warnings: Array<Warning> = [
    ...(left.length > 0 ? [warning("FilesKept", `Kept ${some(files)}, which no build wrote. ${mend}`, { files })] : []),
    ...(hasAside
      ? [
          warning("SetAside", `Kept what builds set aside in ${yield* Aside.describe(platform, home)}. ${mend}`, {
            files: [label(join(home, Aside.folderName))]
          })
        ]
      : [])
  ]
  return { removed: removed - foreign.length, warnings }
})

const runClean = Effect.fnUntraced(function* (config: AnyConfig, { force = false, ...options }: CleanOptions) {
  const settings = yield* Settings.resolve(config)
  const { ignoreWarnings, outDir, platform } = settings
  config[origin]?.removeCompiled()
  yield* checkOwner(platform, outDir)
  if ((yield* platform.stat(join(outDir, marker))) === undefined) return makeReport()
  const { removed, warnings } = yield* Effect.provide(
    emptyOutDir(settings, force),
    runLayer(settings, { ...options, readOnly: false }, yield* heldLocks(options))
  )
  // A link to the outDir is the user's, and would be left dangling.
  const isLink = (yield* platform.stat(platform.resolve(config.outDir ?? Settings.defaultOutDir)))?.kind === "link"
  if ((yield* platform.disk.removeEmptyFolder(join(outDir, marker))) && !isLink)
    yield* platform.disk.removeEmptyFolder(outDir)
  return makeReport({ removed, warnings: warnings.filter(({ _tag }) => !ignoreWarnings.includes(_tag)) })
})

/**
 * Removes what builds wrote into the outDir, with the state and the default cache. Outputs in the project stay.
 *
 * @example
 * ```ts
 * import { clean } from "bxagents"
 * import { Effect } from "effect"
 *
 * export const removed = Effect.map(clean({ root: "my-project" }), (report) => report.removed)
 * ```
 */
export const clean: (
  config?: AnyConfig,
  options?: CleanOptions
) => Effect.Effect<BuildReport, BuildFailed, FileSystem.FileSystem | Path.Path> = Effect.fn("bxagents.clean")(
  (config: AnyConfig = {}, options: CleanOptions = {}) => conclude<never>()(runClean(config, options))
)

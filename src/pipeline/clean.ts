import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import * as OutDir from "../disk/OutDir.ts"
import type { BuildReport } from "../report/BuildReport.ts"
import { type BuildFailed, makeReport } from "../report/Failure.ts"
import type { AnyConfig } from "./Config.ts"
import { conclude, type RunOptions } from "./run.ts"
import * as Settings from "./Settings.ts"

const runClean = Effect.fnUntraced(function* (config: AnyConfig, { onEvent }: RunOptions) {
  const { outDir, platform } = yield* Settings.resolve(config, {})
  yield* platform.lock(outDir, () => onEvent?.({ _tag: "Waiting" }))
  const isLink = (yield* platform.stat(platform.resolve(config.outDir ?? Settings.defaultOutDir)))?.kind === "link"
  const removed = yield* OutDir.empty(platform, outDir)
  // A link to the outDir is the user's, and would be left dangling. A mount point cannot be removed at all.
  if (!isLink) yield* Effect.ignore(platform.disk.remove(outDir))
  return makeReport({ removed })
})

/** Removes the outDir, if it is one that bxagents has marked. */
export const clean = (
  config: AnyConfig = {},
  options: RunOptions = {}
): Effect.Effect<BuildReport, BuildFailed, FileSystem.FileSystem | Path.Path> =>
  conclude<never>()(runClean(config, options))

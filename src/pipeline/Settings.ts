/** A config with its defaults filled in and its paths made real. */
import { availableParallelism } from "node:os"
import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import * as Result from "effect/Result"
import type { AppSettings } from "../coldbox/settings.ts"
import * as OutDir from "../disk/OutDir.ts"
import { join, overlap } from "../disk/paths.ts"
import * as Platform from "../disk/Platform.ts"
import { Watcher } from "../disk/Watcher.ts"
import type * as Cache from "../graph/cache/Cache.ts"
import type { Digests } from "../graph/Freshness.ts"
import type { Definition } from "../graph/Step.ts"
import type { Failure } from "../report/Failure.ts"
import { InvalidConfig } from "../report/Errors.ts"
import type { WarningTag } from "../report/Warning.ts"
import { decodeText } from "../skills/text.ts"
import { type AnyConfig, origin } from "./Config.ts"

export type Environment = Readonly<Record<string, string | undefined>>

export interface SourceFolder {
  /** From the root. */
  readonly label: string
  readonly path: string
}

export interface Settings {
  readonly platform: Platform.Platform
  /** The config file's name in reports. */
  readonly file: string | undefined
  readonly outDir: string
  readonly concurrency: number
  readonly app: AppSettings
  readonly sources: {
    readonly skills: ReadonlyArray<SourceFolder>
    readonly tools: SourceFolder
    readonly app: SourceFolder
  }
  readonly skills: {
    readonly nested: boolean
    readonly exclude: ReadonlyArray<string>
    readonly keepDotfiles: ReadonlyArray<string>
    /** Whether the user named the folders, so that a missing one is likely a mistake. */
    readonly dirsAreNamed: boolean
  }
  readonly allowLinksTo: ReadonlyArray<string>
  readonly ignoreWarnings: ReadonlyArray<WarningTag>
  readonly cache: Cache.Settings
  readonly steps: ReadonlyArray<{ readonly definition: Definition; readonly code: Digests | undefined }>
}

export const defaultOutDir: string = ".build"

const defaultCacheSize = ByteSize.gigabytes(1)

const packageName = Effect.fnUntraced(function* ({ readFile, resolve }: Platform.Platform) {
  const file = "package.json"
  ;(yield* Watcher).path(resolve(file))
  const bytes = yield* readFile(resolve(file))
  if (bytes === undefined) return undefined
  const json = Result.try((): unknown => JSON.parse(decodeText(bytes)))
  if (Result.isFailure(json))
    return yield* new InvalidConfig({ file, reason: "This is not valid JSON. Mend it, or set `name` in the config." })
  return Predicate.hasProperty(json.success, "name") && Predicate.isString(json.success.name)
    ? json.success.name
    : undefined
})

/** The config wins over the environment; an empty value counts as none, as CI gives it for a missing secret. */
const remoteOf = ({ cache }: AnyConfig, environment: Environment): Cache.Settings["remote"] => {
  const url = cache?.remote?.url || environment["BXAGENTS_CACHE_URL"]
  const token = cache?.remote?.token || environment["BXAGENTS_CACHE_TOKEN"] || undefined
  if (!url) return undefined
  return {
    url,
    token: Predicate.isString(token) ? Redacted.make(token) : token,
    team: cache?.remote?.team || environment["BXAGENTS_CACHE_TEAM"] || undefined,
    readOnly: cache?.remote?.readOnly ?? false
  }
}

export const resolve = Effect.fnUntraced(function* (
  config: AnyConfig,
  environment: Environment
): Effect.fn.Return<Settings, Failure, FileSystem.FileSystem | Path.Path> {
  const platform = yield* Platform.make(Predicate.isString(config.root) ? config.root : ".")
  const { label, root } = platform
  const loaded = config[origin]
  const file = loaded && label(loaded.file)
  // Building the Schemas costs more than a small rebuild's checks, so a project without settings does without.
  const isBare = Object.entries(config).every(([key, value]) => key === "root" && Predicate.isString(value))
  const definitions = isBare ? [] : yield* (yield* Effect.promise(() => import("./validate.ts"))).validate(config, file)
  if ((yield* platform.stat(root))?.kind !== "folder") {
    return yield* new InvalidConfig({
      file,
      key: "root",
      reason: `There is no folder ${platform.native(root)}. Make it, or give another root.`
    })
  }

  const locate = (path: string) => platform.locate(platform.resolve(path))
  const source = (given: string): SourceFolder => ({
    label: label(platform.resolve(given)),
    path: platform.resolve(given)
  })
  const { dirs, exclude = [], keepDotfiles = [], nested = false } = config.skills ?? {}
  const skills = [...new Set((dirs ?? ["skills"]).map((dir) => platform.resolve(dir)))].map(source)
  const sources = { skills, tools: source("tools"), app: source("app") }
  // A source that cannot be resolved is for `scan` to report, with everything else that it finds.
  const realSources = yield* Effect.forEach([...skills, sources.tools, sources.app], ({ path }) =>
    Effect.orElseSucceed(platform.locate(path), () => path)
  )

  const outDir = yield* locate(config.outDir ?? defaultOutDir)
  yield* OutDir.checkPlace(platform, outDir, realSources)
  const ownCacheDir = config.cache?.dir === undefined ? undefined : yield* locate(config.cache.dir)
  if (ownCacheDir !== undefined && [outDir, ...realSources].some((folder) => overlap(folder, ownCacheDir))) {
    const reason = "This overlaps the outDir or a source. Give the cache a folder of its own."
    return yield* new InvalidConfig({ file, key: "cache.dir", reason })
  }

  return {
    platform,
    file,
    outDir,
    concurrency: config.concurrency ?? availableParallelism(),
    app: {
      name: config.name ?? ((yield* packageName(platform)) || "app"),
      moduleSettings: config.moduleSettings ?? {},
      mappings: config.mappings ?? {}
    },
    sources,
    skills: { nested, exclude, keepDotfiles, dirsAreNamed: dirs !== undefined },
    allowLinksTo: yield* Effect.forEach(config.allowLinksTo ?? [], locate),
    ignoreWarnings: config.ignoreWarnings ?? [],
    cache: {
      dir: ownCacheDir ?? join(outDir, `${OutDir.marker}/cache`),
      maxSize: Number(
        config.cache?.maxSize === undefined ? defaultCacheSize : ByteSize.fromInputUnsafe(config.cache.maxSize)
      ),
      remote: remoteOf(config, environment)
    },
    steps: definitions.map(({ definition, given }) => ({
      definition,
      code: loaded?.steps.has(given) ? loaded.code : undefined
    }))
  }
})

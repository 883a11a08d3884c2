/** A config with its defaults filled in and its paths made real. */
import { availableParallelism } from "node:os"
import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import type { AppSettings } from "../coldbox/settings.ts"
import * as OutDir from "../disk/OutDir.ts"
import { join, overlap } from "../disk/paths.ts"
import * as Platform from "../disk/Platform.ts"
import { Watcher } from "../disk/Watcher.ts"
import type * as Cache from "../engine/cache/Cache.ts"
import type { UserStep } from "../engine/UserCode.ts"
import { InvalidConfig } from "../report/Errors.ts"
import type { Failure } from "../report/Failure.ts"
import type { WarningTag } from "../report/Warning.ts"
import type { DiskSkills, SourceSettings } from "../skills/readSources.ts"
import { decodeText } from "../skills/text.ts"
import { type AnyConfig, origin } from "./Config.ts"
import type { Checked, Validated } from "./ConfigSchema.ts"

export interface Settings {
  readonly config: AnyConfig
  readonly platform: Platform.Platform
  /** The config file's name in reports. */
  readonly file: string | undefined
  readonly outDir: string
  readonly preserve: ReadonlyArray<string>
  readonly concurrency: number
  /** Absent where no app is made. */
  readonly app: AppSettings | undefined
  readonly sources: SourceSettings
  /** The real paths of all source folders. */
  readonly sourceFolders: ReadonlyArray<string>
  readonly ignoreWarnings: ReadonlyArray<WarningTag>
  readonly cache: Cache.Settings
  readonly steps: ReadonlyArray<UserStep>
  readonly transforms: ReadonlyArray<UserStep>
  /** The built-in steps that the config lists. */
  readonly builtins: ReadonlyArray<string>
}

export const defaultOutDir: string = ".build"

const defaultCacheBytes = 10 ** 9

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

const nothingToValidate: Validated = { steps: [], transforms: [], builtins: [], preserve: [], from: [] }

export const resolve = Effect.fnUntraced(function* (
  config: AnyConfig
): Effect.fn.Return<Settings, Failure, FileSystem.FileSystem | Path.Path> {
  const platform = yield* Platform.make(Predicate.isString(config.root) ? config.root : ".")
  const { label, root } = platform
  const loaded = config[origin]
  const file = loaded && label(loaded.file)
  // Building the Schemas costs more than a small rebuild's checks, so a project without settings does without.
  const isBare = Object.entries(config).every(([key, value]) => key === "root" && Predicate.isString(value))
  const checked = isBare
    ? nothingToValidate
    : yield* (yield* Effect.promise(() => import("./ConfigSchema.ts"))).validate(config, file)
  if ((yield* platform.stat(root))?.kind !== "folder") {
    return yield* new InvalidConfig({
      file,
      key: "root",
      reason: `There is no folder ${platform.native(root)}. Make it, or give another root.`
    })
  }

  const locate = (path: string) => platform.locate(platform.resolve(path))
  // A source that cannot be resolved is for the first step to report, with everything else that it finds.
  const realPathOf = (path: string) => Effect.orElseSucceed(locate(path), () => platform.resolve(path))
  const source = (given: string) => ({ label: label(platform.resolve(given)), path: platform.resolve(given) })
  const { dirs, exclude = [], keepDotfiles = [], nested = false } = config.skills ?? {}
  const ownSkills = new Map<string, DiskSkills>()
  for (const dir of dirs ?? ["skills"]) {
    ownSkills.getOrInsert(yield* realPathOf(dir), { ...source(dir), nested })
  }
  const from: SourceSettings["skills"] =
    checked.from.length === 0
      ? []
      : yield* (yield* Effect.promise(() => import("./skillsFrom.ts"))).resolve(platform, checked.from, file, nested)
  const others = config.app === false ? [] : ["tools", "app"].map(source)
  const sourceFolders = [
    ...ownSkills.keys(),
    ...(yield* Effect.forEach(
      [...from, ...others].flatMap((folder): Array<string> => ("path" in folder ? [folder.path] : [])),
      realPathOf
    ))
  ]

  const outDir = yield* locate(config.outDir ?? defaultOutDir)
  yield* OutDir.checkPlace(platform, outDir, sourceFolders)
  const ownCacheDir = config.cache?.dir === undefined ? undefined : yield* locate(config.cache.dir)
  if (ownCacheDir !== undefined && [outDir, ...sourceFolders].some((folder) => overlap(folder, ownCacheDir))) {
    return yield* new InvalidConfig({
      file,
      key: "cache.dir",
      reason: "This overlaps the outDir or a source. Give the cache a folder of its own."
    })
  }

  const withCode = (all: Checked) =>
    all.map(({ given, options }) => ({ options, code: loaded?.steps.has(given) ? loaded.code : undefined }))
  const { coldbox = {}, mappings = {}, moduleSettings = {} } = config
  return {
    config,
    platform,
    file,
    outDir,
    preserve: checked.preserve,
    concurrency: config.concurrency ?? availableParallelism(),
    app:
      config.app === false
        ? undefined
        : { name: config.name ?? ((yield* packageName(platform)) || "app"), coldbox, moduleSettings, mappings },
    sources: {
      skills: [...ownSkills.values(), ...from],
      others,
      nested,
      exclude,
      keepDotfiles,
      dirsAreNamed: dirs !== undefined,
      alsoCopy: config.alsoCopy ?? [],
      allowLinksTo: yield* Effect.forEach(config.allowLinksTo ?? [], locate)
    },
    sourceFolders,
    ignoreWarnings: config.ignoreWarnings ?? [],
    cache: {
      dir: ownCacheDir ?? join(outDir, `${OutDir.marker}/cache`),
      maxSize:
        config.cache?.maxSize === undefined
          ? defaultCacheBytes
          : Number(ByteSize.fromInputUnsafe(config.cache.maxSize)),
      remote: config.cache?.remote ?? {},
      store: config.cache?.store
    },
    steps: withCode(checked.steps),
    transforms: withCode(checked.transforms),
    builtins: checked.builtins
  }
})

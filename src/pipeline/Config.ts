/** What `bxagents.config.ts` exports and `build` takes. */
import type * as ByteSize from "effect/ByteSize"
import type * as Layer from "effect/Layer"
import type * as Redacted from "effect/Redacted"
import type { Struct } from "../coldbox/settings.ts"
import type { Digests } from "../graph/Freshness.ts"
import type { AnyStep } from "../graph/Step.ts"
import type { Location } from "../report/Location.ts"
import type { WarningTag } from "../report/Warning.ts"

export const configFileNames: ReadonlyArray<string> = ["ts", "mts", "js", "mjs"].map(
  (ending) => `bxagents.config.${ending}`
)

/** Where a loaded config came from. The key is a symbol, so that it survives `{ ...config }` and is no setting. */
export const origin: unique symbol = Symbol.for("bxagents/Config/origin")

export interface Origin {
  /** An absolute path. */
  readonly file: string
  /** The digests of the file, of its imports and of the lockfile. */
  readonly code: Digests
  /** The steps that this code defines, as opposed to any that a program adds later. */
  readonly steps: ReadonlySet<unknown>
  /** Where in this code an error was thrown, with an absolute `file`. */
  readonly locate: (thrown: unknown) => Location | undefined
}

export interface Config<S extends AnyStep = AnyStep, Provided = never, LayerError = never, LayerNeeds = never> {
  /** Default: the config file's folder; without a file, the current one. */
  readonly root?: string | undefined
  /** From the root. Default: `.build`. */
  readonly outDir?: string | undefined
  /** How many steps run at once. Default: the core count. */
  readonly concurrency?: number | undefined
  /** The app's. Default: package.json's, else `app`. */
  readonly name?: string | undefined
  readonly moduleSettings?: Struct | undefined
  /** Paths are relative to the generated app. */
  readonly mappings?: Readonly<Record<string, string>> | undefined
  readonly steps?: ReadonlyArray<S> | undefined
  /** Provides the services that the steps need. It is built when the first of them runs. */
  readonly layer?: Layer.Layer<Provided, LayerError, LayerNeeds> | undefined
  /** More folders that links may reach, from the root. */
  readonly allowLinksTo?: ReadonlyArray<string> | undefined
  readonly ignoreWarnings?: ReadonlyArray<WarningTag> | undefined
  readonly skills?: SkillsConfig | undefined
  readonly cache?: CacheConfig | undefined
  readonly [origin]?: Origin
}

export interface SkillsConfig {
  /** Finds skills under category folders too. */
  readonly nested?: boolean | undefined
  /** Globs from the skills folder. */
  readonly exclude?: ReadonlyArray<string> | undefined
  /** Globs from the skills folder. Wildcards match no dot name here, so each one has to be spelt out. */
  readonly keepDotfiles?: ReadonlyArray<string> | undefined
  /** Folders to merge, from the root; the earlier wins. Default: `["skills"]`. */
  readonly dirs?: ReadonlyArray<string> | undefined
}

export interface CacheConfig {
  /** From the root. Default: within the outDir. */
  readonly dir?: string | undefined
  /** Bytes, or a size such as `"500 MB"`. Default: 1 GB. `0` turns the local cache off. */
  readonly maxSize?: ByteSize.Input | undefined
  readonly remote?:
    | {
        readonly url?: string | undefined
        readonly token?: string | Redacted.Redacted | undefined
        readonly team?: string | undefined
        readonly readOnly?: boolean | undefined
      }
    | undefined
}

export type AnyConfig = Config<AnyStep, never, unknown, unknown>

/** Gives a config its type. The config is checked when a build starts. */
export const defineConfig = <S extends AnyStep = never, Provided = never, LayerError = never, LayerNeeds = never>(
  config: Config<S, Provided, LayerError, LayerNeeds>
): Config<S, Provided, LayerError, LayerNeeds> => config

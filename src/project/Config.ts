/** What `bxagents.config.ts` exports and `build` takes. */
import type * as Layer from "effect/Layer"
import type { Digests, Recorder, Surroundings } from "../engine/Reads.ts"
import type { AnyStep } from "../engine/Step.ts"
import type { Location } from "../report/Location.ts"
import type { AnyTransform } from "../skills/Transform.ts"
import type * as Schemas from "./ConfigSchema.ts"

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
  /** `unkeyed` has values that no step is to be keyed on, although the config read them. */
  readonly recorder: (surroundings: Surroundings, unkeyed: ReadonlyArray<unknown>) => Recorder
  /** The same object for as long as the file has not had to run again. */
  readonly evaluation: object
  readonly removeCompiled: () => void
  /** Where in this code an error was thrown, with an absolute `file`. */
  readonly locate: (thrown: unknown) => Location | undefined
}

/** A step or a transform. */
export type Part = AnyStep | AnyTransform

export type Nested<S> = ReadonlyArray<S | Nested<S>>

export type SkillsSource = typeof Schemas.SkillsSource.Type
export type CacheConfig = typeof Schemas.CacheConfig.Type

export interface SkillsConfig<From = AnyStep, T = AnyTransform> extends Omit<
  typeof Schemas.SkillsConfig.Type,
  "from" | "transform"
> {
  /** More skills: each folder output of a step, a folder, or a package's `skills/`. */
  readonly from?: ReadonlyArray<From | SkillsSource> | undefined
  /** They run in this order, before the skills are parsed. */
  readonly transform?: ReadonlyArray<T> | undefined
}

/** `S` is the union of its steps and transforms. */
export interface Config<S extends Part = Part, Provided = never, LayerError = never, LayerNeeds = never> extends Omit<
  typeof Schemas.ConfigSchema.Type,
  "steps" | "layer" | "skills"
> {
  /** Steps that these refer to as values come along. */
  readonly steps?: Nested<S> | undefined
  /** Provides the services that the steps need. It is built when the first of them runs. */
  readonly layer?: Layer.Layer<Provided, LayerError, LayerNeeds> | undefined
  readonly skills?: SkillsConfig<S, S> | undefined
  readonly [origin]?: Origin
}

export type AnyConfig = Config<Part, never, unknown, unknown>

type Leaves<T, Depth extends ReadonlyArray<0> = []> = Depth["length"] extends 8
  ? never
  : T extends ReadonlyArray<infer Inner>
    ? Leaves<Inner, [...Depth, 0]>
    : Extract<T, Part>

/** A config as it is written. Each list has a type of its own, since TypeScript infers no union across lists. */
export interface Given<Steps, From, Transforms, Provided, LayerError, LayerNeeds> extends Omit<
  Config<never, Provided, LayerError, LayerNeeds>,
  "steps" | "skills"
> {
  readonly steps?: Steps | undefined
  readonly skills?: SkillsConfig<From, Transforms> | undefined
}

export type PartsOf<Steps, From, Transforms> = Leaves<Steps | From | Transforms>

/**
 * Gives a config its type. The config is checked when a build starts.
 *
 * @example
 * ```ts
 * import { defineConfig } from "bxagents"
 * import { agentFolders } from "bxagents/targets"
 *
 * export default defineConfig({ skills: { exclude: ["drafts"] }, steps: [agentFolders()] })
 * ```
 */
export const defineConfig = <
  Steps extends Nested<Part> = never,
  From extends Part | SkillsSource = never,
  Transforms extends Part = never,
  Provided = never,
  LayerError = never,
  LayerNeeds = never
>(
  config: Given<Steps, From, Transforms, Provided, LayerError, LayerNeeds>
): Config<PartsOf<Steps, From, Transforms>, Provided, LayerError, LayerNeeds> =>
  config as Config<never, Provided, LayerError, LayerNeeds>

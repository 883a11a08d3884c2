/** Transforms as users write them. */
import type {
  EnvOr,
  ErrorOf,
  Failure,
  Giving,
  Needs,
  NeedsOr,
  Reference,
  Services,
  ServicesOf,
  SharedContext,
  SharedOptions,
  TypeId
} from "../engine/Step.ts"
import { branded } from "../engine/Step.ts"

/** Changes skills' files on their way into the build. It may fail with an `E`, and needs the services `R`. */
export interface Transform<out E = never, out R = never> {
  readonly name: string
  readonly [TypeId]: { readonly transforms: true; readonly error: E; readonly services: R }
}

export type AnyTransform = Transform<unknown, unknown>

export interface TransformContext<N extends Needs = Needs, Env extends string = string> extends SharedContext<N, Env> {
  readonly text: string
  /** From the skills folder. */
  readonly path: string
}

/** New text; a new path from the skills folder with it; `null` to leave the file out; or nothing, for no change. */
export type Transformed = string | { readonly path: string; readonly text: string } | null | undefined | void

/**
 * Makes a transform, for `skills.transform`.
 *
 * @example
 * ```ts
 * import { defineConfig, defineTransform } from "bxagents"
 *
 * const stamp = defineTransform({ name: "stamp", run: ({ text }) => text.replaceAll("{{year}}", "2027") })
 *
 * export default defineConfig({ skills: { transform: [stamp] } })
 * ```
 */
export const defineTransform = <
  Returned extends Giving<Transformed>,
  const N extends Needs = Record<never, never>,
  const Env extends string = never,
  After extends Reference = never
>(
  options: SharedOptions<N, Env, After> & {
    /** Globs from the skills folder. Default: every SKILL.md. */
    readonly files?: ReadonlyArray<string> | undefined
    readonly run: (context: TransformContext<NeedsOr<N>, EnvOr<Env>>) => Returned
  }
): Transform<Failure<Returned> | ErrorOf<N[keyof N] | After>, Services<Returned> | ServicesOf<N[keyof N] | After>> =>
  branded("transform", options)

/** Steps as users write them: plain values, whose types carry what they give, how they fail and what they need. */
import type * as Effect from "effect/Effect"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { CommandFailed } from "../report/Errors.ts"
import type { Location } from "../report/Location.ts"

/** A step that gives an `A`, may fail with an `E`, and needs the services `R`. */
export interface Step<out A = unknown, out E = never, out R = never> {
  readonly name: string
  /** Never present: it only carries the types. */
  readonly "~bxagents/Step"?: { readonly result: A; readonly error: E; readonly services: R }
}

export type AnyStep = Step<unknown, unknown, unknown>

export type ResultOf<S> = S extends Step<infer A, unknown, unknown> ? A : unknown
export type ErrorOf<S> = S extends Step<unknown, infer E, unknown> ? E : never
export type ServicesOf<S> = S extends Step<unknown, unknown, infer R> ? R : never

/** Steps, whose results are typed, or their names. */
export type Needs = Readonly<Record<string, AnyStep | string>>

export interface Changes {
  readonly added: ReadonlyArray<string>
  readonly modified: ReadonlyArray<string>
  readonly removed: ReadonlyArray<string>
}

export interface StepContext<N extends Needs = Needs, Env extends string = string> {
  /** Each need's result. */
  readonly needs: { readonly [K in keyof N]: ResultOf<N[K]> }
  /** The folder with each need's outputs, laid out like the outDir. */
  readonly dirs: { readonly [K in keyof N]: string }
  /** The matched files, sorted, relative to `root`. */
  readonly inputs: ReadonlyArray<string>
  /** Among the inputs, since the step last succeeded with the same code, `env` and `needs`. */
  readonly changes: Changes
  readonly env: { readonly [K in Env]: string | undefined }
  readonly root: string
  /** An empty private folder laid out like the outDir, with the folders for the declared outputs made. */
  readonly out: string
  /** Aborted when the build is interrupted, for steps that return a promise. */
  readonly signal: AbortSignal
  readonly warn: (message: string, location?: Location) => void
}

export interface StepOptions<N extends Needs = Needs, Env extends string = string> {
  readonly name: string
  readonly needs?: N | undefined
  /** Globs or folders, from the root. A step that declares them, even `[]`, is skipped while nothing has changed. */
  readonly inputs?: ReadonlyArray<string> | undefined
  readonly env?: ReadonlyArray<Env> | undefined
  /** Files, or folders ending in `/`, inside the outDir. */
  readonly outputs?: ReadonlyArray<string> | undefined
  /** Stands for the step's code where no config file does. Change it when the code changes. */
  readonly version?: string | number | undefined
  /** Runs only when it is named or needed. */
  readonly manual?: boolean | undefined
  /** `check` runs it too. */
  readonly check?: boolean | undefined
}

type Success<T> = T extends Effect.Effect<infer A, unknown, unknown> ? A : Awaited<T>
type Failure<T> = T extends Effect.Effect<unknown, infer E, unknown> ? E : never
type Services<T> = T extends Effect.Effect<unknown, unknown, infer R> ? Exclude<R, Scope.Scope> : never

/** Spells out the defaults. While `N` or `Env` has no inference, an `Effect.fn` would take its parameter for `any`. */
type ContextOf<N extends Needs, Env extends string> = StepContext<
  [N] extends [never] ? Record<never, never> : N,
  [Env] extends [never] ? never : Env
>

/** Any step as the engine sees it. */
export interface Definition extends StepOptions {
  readonly command?: string | undefined
  readonly run?: ((context: StepContext) => unknown) | undefined
  readonly result?: Schema.Codec<unknown, unknown> | undefined
}

/** Gives a step its type. The step is checked when a build starts. */
export function defineStep<const N extends Needs = Record<never, never>, const Env extends string = never>(
  step: StepOptions<N, Env> & { readonly command: string; readonly run?: never }
): Step<void, CommandFailed | ErrorOf<N[keyof N]>, ChildProcessSpawner | ServicesOf<N[keyof N]>>
export function defineStep<
  A,
  Returned extends NoInfer<A> | PromiseLike<NoInfer<A>> | Effect.Effect<NoInfer<A>, unknown, unknown>,
  const N extends Needs = Record<never, never>,
  const Env extends string = never
>(
  step: StepOptions<N, Env> & {
    readonly result: Schema.Codec<A, unknown>
    readonly run: (context: ContextOf<N, Env>) => Returned
    readonly command?: never
  }
): Step<A, Failure<Returned> | ErrorOf<N[keyof N]>, Services<Returned> | ServicesOf<N[keyof N]>>
export function defineStep<Returned, const N extends Needs = Record<never, never>, const Env extends string = never>(
  step: StepOptions<N, Env> & {
    readonly run: (context: ContextOf<N, Env>) => Returned
    readonly result?: never
    readonly command?: never
  }
): Step<Success<Returned>, Failure<Returned> | ErrorOf<N[keyof N]>, Services<Returned> | ServicesOf<N[keyof N]>>
export function defineStep(step: AnyStep): AnyStep {
  return step
}

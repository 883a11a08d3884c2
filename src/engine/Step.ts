/** Steps as users write them: values whose types carry what they give, how they fail and what they need. */
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import type * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type { CommandFailed } from "../report/Errors.ts"
import type { Location } from "../report/Location.ts"
import type { Warning } from "../report/Warning.ts"

export const TypeId = "~bxagents/Step" as const

/** A step that gives an `A`, may fail with an `E`, and needs the services `R`. Only `defineStep` makes one. */
export interface Step<out A = unknown, out E = never, out R = never> {
  readonly name: string
  readonly [TypeId]: { readonly result: A; readonly error: E; readonly services: R }
}

export type AnyStep = Step<unknown, unknown, unknown>

export type ResultOf<S> = S extends Step<infer A, unknown, unknown> ? A : unknown
export type ErrorOf<S> = S extends { readonly [TypeId]: { readonly error: infer E } } ? E : never
export type ServicesOf<S> = S extends { readonly [TypeId]: { readonly services: infer R } } ? R : never

/** A step, or its name. Only the step itself has a typed result. */
export type Reference = AnyStep | string

export type Needs = Readonly<Record<string, Reference>>

export interface Changes {
  readonly added: ReadonlyArray<string>
  readonly modified: ReadonlyArray<string>
  readonly removed: ReadonlyArray<string>
}

/** One of a need's files, which need not lie in any folder. */
export interface StepFile {
  readonly path: string
  readonly size: number
  readonly executable: boolean
  readonly bytes: () => Promise<Uint8Array>
}

type Variables<Env extends string> = {
  readonly [K in Env as K extends `${infer Prefix}*` ? `${Prefix}${string}` : K]: string | undefined
}

/** What steps and transforms both get. */
export interface SharedContext<N extends Needs = Needs, Env extends string = string> {
  /** Each need's result. */
  readonly needs: { readonly [K in keyof N]: ResultOf<N[K]> }
  /** The folder with each need's outputs, laid out like the outDir. Only read it. */
  readonly dirs: { readonly [K in keyof N]: string }
  /** The same outputs as sorted lists, which cost no copy. */
  readonly files: { readonly [K in keyof N]: ReadonlyArray<StepFile> }
  /** The variables that `env` and `passEnv` name. */
  readonly env: Variables<Env>
  readonly root: string
  /** Aborted when the build is interrupted or the time is up, for code that returns a promise. */
  readonly signal: AbortSignal
  /** Adds a `StepWarning`, or passes one of bxagents' own warnings on. */
  readonly warn: (message: string | Warning, location?: Location) => void
}

export interface StepContext<N extends Needs = Needs, Env extends string = string> extends SharedContext<N, Env> {
  /** The matched files, sorted, relative to `root`. */
  readonly inputs: ReadonlyArray<string>
  /** Among the inputs, since the step last succeeded. All count as added if it has outputs, or anything else changed. */
  readonly changes: Changes
  /** An empty private folder laid out like the outDir, with the folders for the declared outputs made. */
  readonly out: string
  /** Adds an output without going through `out`. A need's file keeps its mode, and is not even read. */
  readonly write: (path: string, content: string | Uint8Array | StepFile) => void
}

/** What a step with `each` gets besides. Only a skill of `builtin.skillContents` has a folder and files of its own. */
export interface ItemContext<Item> {
  readonly item: Item
  readonly dirs: { readonly item: string }
  readonly files: { readonly item: ReadonlyArray<StepFile> }
}

/** The keys that steps and transforms both have. */
export interface SharedOptions<
  N extends Needs = Needs,
  Env extends string = string,
  After extends Reference = Reference
> {
  readonly name: string
  readonly needs?: N | undefined
  /** Steps to wait for, without being keyed on them. */
  readonly after?: ReadonlyArray<After> | undefined
  /** Globs or folders, from the root. A step that declares them, even `[]`, is skipped while nothing has changed. */
  readonly inputs?: ReadonlyArray<string> | undefined
  /** Variables that it reads: names, or prefixes that end in `*`. */
  readonly env?: ReadonlyArray<Env> | undefined
  /** Variables that it sees but is not keyed on, such as credentials. */
  readonly passEnv?: ReadonlyArray<Env> | undefined
  /** Stands for the code where no config file does, and with `exact` even there. Change it when the code changes. */
  readonly version?: string | number | undefined
  /** Says that the declarations are complete, so that nothing is assumed of the processes that it starts. */
  readonly exact?: boolean | undefined
  /** Whether it may be restored from a cache. Default: only a step with outputs. */
  readonly cache?: boolean | undefined
  /** For each try. */
  readonly timeout?: Duration.Input | undefined
  /** How many more tries follow a failure. */
  readonly retry?: number | undefined
  /** How many items run at once. Default: the config's. */
  readonly concurrency?: number | undefined
}

export interface StepOptions<
  N extends Needs = Needs,
  Env extends string = string,
  After extends Reference = Reference
> extends SharedOptions<N, Env, After> {
  /** Files, or folders ending in `/`, inside the outDir. */
  readonly outputs?: ReadonlyArray<string> | undefined
  /** Lays the outputs out from the root instead. */
  readonly inProject?: boolean | undefined
  /** `false` lets `publish` go ahead without this step. */
  readonly gate?: boolean | undefined
  /** Runs only when it is named or needed. */
  readonly manual?: boolean | undefined
  /** `check` runs it too. */
  readonly check?: boolean | undefined
}

/** What code gives, whether it returns a value, a promise, an Effect or a promise of an Effect. */
export type Success<T> =
  Awaited<T> extends infer U ? (U extends Effect.Effect<infer A, unknown, unknown> ? A : U) : never
export type Failure<T> =
  Awaited<T> extends infer U ? (U extends Effect.Effect<unknown, infer E, unknown> ? E : never) : never
export type Services<T> =
  Awaited<T> extends infer U
    ? U extends Effect.Effect<unknown, unknown, infer R>
      ? Exclude<R, Scope.Scope>
      : never
    : never

export type Giving<A> = A | Effect.Effect<A, unknown, unknown> | PromiseLike<A | Effect.Effect<A, unknown, unknown>>

/** Spells out the defaults. While `N` or `Env` has no inference, an `Effect.fn` would take its parameter for `any`. */
export type NeedsOr<N extends Needs> = [N] extends [never] ? Record<never, never> : N
export type EnvOr<Env extends string> = [Env] extends [never] ? never : Env

type ItemOf<Each> = Each extends "inputs" ? string : ResultOf<Each> extends ReadonlyArray<infer Item> ? Item : unknown

type ContextOf<N extends Needs, Env extends string, Each> = [Each] extends [never]
  ? StepContext<NeedsOr<N>, EnvOr<Env>>
  : StepContext<NeedsOr<N>, EnvOr<Env>> & ItemContext<ItemOf<Each>>

type OneResult<Returned, Decoded> = [Decoded] extends [never] ? Success<Returned> : Decoded

/**
 * Makes a step. It is checked when a build starts.
 *
 * @example
 * ```ts
 * import { builtin, defineStep } from "bxagents"
 *
 * export const names = defineStep({
 *   name: "names",
 *   needs: { skills: builtin.checkDuplicates },
 *   inputs: [],
 *   outputs: ["app/names.txt"],
 *   run: ({ needs, write }) => write("app/names.txt", needs.skills.map(({ name }) => name).join("\n"))
 * })
 * ```
 */
export const defineStep = <
  Decoded = never,
  Returned extends ([Decoded] extends [never] ? unknown : Giving<NoInfer<Decoded>>) = never,
  Finished = never,
  Command extends string = never,
  const N extends Needs = Record<never, never>,
  const Env extends string = never,
  After extends Reference = never,
  const Each extends Step<ReadonlyArray<unknown>, unknown, unknown> | string = never
>(
  options: StepOptions<N, Env, After> & {
    /** A line for the shell. */
    readonly command?: Command
    /** Returns a value, a promise or an Effect. */
    readonly run?: [Command] extends [never] ? (context: ContextOf<N, Env, Each>) => Returned : never
    /** For a result that is not plain JSON. With `each`, it is one item's. */
    readonly result?: Schema.Codec<Decoded, unknown>
    /** Runs the step once for every element of that step's result, or with `"inputs"` for every input file. */
    readonly each?: Each
    /** Names an item. Default: the item if it is text, else its `name`. */
    readonly key?: (item: ItemOf<Each>) => string
    /** Runs once after all items, for outputs that sum them up. */
    readonly finish?:
      | undefined
      | ((
          context: StepContext<NeedsOr<N>, EnvOr<Env>> & {
            readonly results: ReadonlyArray<OneResult<Returned, Decoded>>
          }
        ) => Finished)
  } & ({ readonly run: unknown } | { readonly command: unknown })
): Step<
  ([Command] extends [never] ? OneResult<Returned, Decoded> : void) extends infer One
    ? [Each] extends [never]
      ? One
      : ReadonlyArray<One>
    : never,
  | ([Command] extends [never] ? never : CommandFailed)
  | Failure<Returned | Finished>
  | ErrorOf<N[keyof N] | After | Each>,
  | ([Command] extends [never] ? never : ChildProcessSpawner)
  | Services<Returned | Finished>
  | ServicesOf<N[keyof N] | After | Each>
> => branded("step", options)

/** At run time the brand only tells the kinds apart. */
export type Kind = "step" | "transform" | "builtin"

export const branded = <S>(kind: Kind, options: { readonly name: string }): S => ({ ...options, [TypeId]: kind }) as S

export const kindOf = (value: unknown): Kind | undefined =>
  (value as Readonly<Record<string, Kind>> | undefined)?.[TypeId]

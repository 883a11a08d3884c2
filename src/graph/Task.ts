/** Steps as the engine runs them. Built-in steps are written as tasks; users' definitions are turned into tasks. */
import type * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { Digest } from "../disk/Digest.ts"
import type * as Tree from "../disk/Tree.ts"
import type { Failure } from "../report/Failure.ts"
import type { Warning } from "../report/Warning.ts"
import type { ResultOf, Step } from "./Step.ts"

/** Why a step ran, and the change at the bottom of it, which the steps that need it cite in turn. */
export interface Reason {
  readonly text: string
  readonly origin: string
}

export const because = (text: string): Reason => ({ text, origin: text })

export interface Outcome<out A = unknown> {
  readonly status: "ran" | "fresh" | "restored"
  readonly reason: Reason
  /** Decoded on demand: when all that need it are fresh, nobody asks. */
  readonly value: Effect.Effect<A, Failure>
  /** Covers the result and the outputs. Steps are keyed on it, so an unchanged result ends a rebuild. */
  readonly digest: () => Digest
  /** A folder laid out like the outDir. `tree` is absent where its files are not the step's own to land. */
  readonly outputs?: { readonly folder: string; readonly tree?: Tree.Folder } | undefined
  /** For a result that stands for files which a step may read: whether none of them has been written to since. */
  readonly holds?: Effect.Effect<boolean, Failure>
  /** Set in a dry run on a step that would run, but was not run. */
  readonly pending?: boolean
}

export interface TaskContext<N = Readonly<Record<string, Outcome>>> {
  readonly name: string
  readonly needs: N
  /** The name of each step in `needs`. */
  readonly needNames: Readonly<Record<string, string>>
  readonly warn: (warning: Warning) => void
}

export interface Task<out A = unknown, out R = never> extends Step<A> {
  readonly _tag: "Task"
  /** The names of the steps it needs, by key. */
  readonly needs: Readonly<Record<string, string>>
  readonly outputs: ReadonlyArray<string>
  readonly manual: boolean
  readonly check: boolean
  readonly execute: (context: TaskContext) => Effect.Effect<Outcome<A>, Failure, R>
}

export type Outcomes<N> = { readonly [K in keyof N]: Outcome<ResultOf<N[K]>> }

export const make = <const N extends Readonly<Record<string, Step>>, A, R>(task: {
  readonly name: string
  readonly needs: N
  readonly manual?: boolean
  readonly execute: (context: TaskContext<Outcomes<N>>) => Effect.Effect<Outcome<A>, Failure, R>
}): Task<A, R> => ({
  _tag: "Task",
  name: task.name,
  needs: Object.fromEntries(Object.entries(task.needs).map(([key, need]) => [key, need.name])),
  outputs: [],
  manual: task.manual ?? false,
  check: false,
  // The scheduler hands each task the outcomes of exactly the steps that it named.
  execute: (context) => task.execute(context as TaskContext<Outcomes<N>>)
})

export const isTask = (value: unknown): value is Task<unknown, unknown> => Predicate.isTagged(value, "Task")

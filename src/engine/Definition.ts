/** A step as the engine runs it. Built-in steps and users' steps are both one of these. */
import type * as Effect from "effect/Effect"
import type { Digest } from "../disk/Digest.ts"
import type { Files } from "../files/Files.ts"
import type { ItemCounts } from "../report/BuildReport.ts"
import type { Failure } from "../report/Failure.ts"
import type { Warning } from "../report/Warning.ts"
import type { Vertex } from "./Plan.ts"

export interface Definition<out R = never> extends Vertex {
  readonly manual: boolean
  readonly check: boolean
  /** Whether `publish` waits for it, if it can. */
  readonly gate: boolean
  readonly execute: (turn: Turn) => Effect.Effect<Outcome, Failure, R>
}

/** What a step is given when its needs have succeeded. */
export interface Turn {
  /** Whether its outcome matters to anything else: it has outputs, or another step of this run needs it. */
  readonly isUsed: boolean
  readonly step: Vertex
  /** Of any step that this one needs or comes after. */
  readonly outcomeOf: <A>(name: string) => Outcome<A>
  readonly warn: (warning: Warning) => void
  readonly count: (items: ItemCounts, total: number) => void
}

/** Why a step ran, and the change at the bottom of it, which the steps that need it cite in turn. */
export interface Reason {
  readonly text: string
  readonly origin: string
}

export const because = (text: string): Reason => ({ text, origin: text })

/** The value and the files are worked out on demand. When all steps that need them are fresh, nobody asks. */
export interface Outcome<out A = unknown> extends Extras {
  readonly status: "ran" | "fresh" | "restored"
  readonly reason: Reason
  readonly value: Effect.Effect<A, Failure>
  readonly files: Effect.Effect<Files, Failure>
  /** Covers the value and the files. Steps are keyed on it, so an unchanged result ends a rebuild. */
  readonly digest: Digest
  /** Set in a dry run on a step that would run. Its value and files are then its last ones. */
  readonly isPending?: boolean
}

/** What a few steps offer beyond a value and files. */
export interface Extras {
  /** Where the files lie already. */
  readonly folder?: string
  /** True if a copy of the files is so large that it is made only for a command that names it. */
  readonly isBulky?: boolean
  /** The elements of an array value, for `each`, without the cost of working out all of them. */
  readonly elements?: Effect.Effect<ReadonlyArray<Element>, Failure>
  /** False if a source file changed since this step read it. A command may have seen either version. */
  readonly holds?: Effect.Effect<boolean, Failure>
}

export interface Element {
  readonly key: string
  readonly digest: string
  readonly value: Effect.Effect<unknown, Failure>
  readonly files?: () => Files
}

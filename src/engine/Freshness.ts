/**
 * The one check that decides whether a step has to run, and says why.
 *
 * A step's memory holds the digests of all that its last success depended on. While they are unchanged, that success
 * stands. Memory is written only after the fact, so losing any of it costs time and never correctness.
 */
import * as Effect from "effect/Effect"
import type { Digest } from "../disk/Digest.ts"
import { Run } from "../disk/Run.ts"
import type { State } from "../disk/State.ts"
import type { IoFailed } from "../report/Errors.ts"
import type { Warning } from "../report/Warning.ts"
import { some } from "../report/wording.ts"
import { because, type Reason, type Turn } from "./Definition.ts"
import type { Digests, Observer } from "./Reads.ts"
import type { Changes } from "./Step.ts"

/** What a step is known to depend on before it runs. */
export interface Facts {
  /** Code, settings and variables: when one changes, no earlier work counts. */
  readonly setup: Digests
  /** The outcomes of the steps that it needs. */
  readonly needs: Digests
  /** Its declared files. These alone can change and leave the step less to do. */
  readonly inputs: Digests
}

export interface Memory {
  readonly facts: Facts
  /** What it turned out to read besides. */
  readonly reads: Digests
  readonly digest: Digest
  readonly warnings: ReadonlyArray<Warning>
  readonly itemCount: number
  /** The step has run since and did not succeed, so whatever it acts on is in an unknown state. */
  readonly failedSince?: true
}

export interface Stale {
  readonly _tag: "Stale"
  readonly reason: Reason
  /** Present if nothing but declared inputs changed since the last success. */
  readonly since?: { readonly changes: Changes; readonly reads: Digests }
}

export type Verdict = Stale | { readonly _tag: "Fresh"; readonly memory: Memory }

export const unchanged: Reason = because("nothing changed")

export const stale = (text: string): Stale => ({ _tag: "Stale", reason: because(text) })

export const ofNeeds = ({ outcomeOf, step }: Turn): Digests =>
  Object.values(step.needs).map((name) => [name, outcomeOf(name).digest])

const compare = (before: Digests, now: Digests): Changes => {
  if (
    before.length === now.length &&
    now.every(([name, digest], at) => before[at]![0] === name && before[at]![1] === digest)
  ) {
    return { added: [], modified: [], removed: [] }
  }
  const [was, is] = [new Map(before), new Map(now)]
  const names = [...is.keys()]
  return {
    added: names.filter((name) => !was.has(name)),
    modified: names.filter((name) => was.has(name) && was.get(name) !== is.get(name)),
    removed: [...was.keys()].filter((name) => !is.has(name))
  }
}

const inWords = ({ added, modified, removed }: Changes): Array<string> => [
  ...modified.map((name) => `${name} changed`),
  ...added.map((name) => `${name} added`),
  ...removed.map((name) => `${name} removed`)
]

const citeNeed = ({ outcomeOf }: Turn, changed: ReadonlyArray<string>): Reason | undefined => {
  const name = changed.find((need) => outcomeOf(need).reason.origin !== unchanged.origin)
  if (name === undefined) return undefined
  const { origin } = outcomeOf(name).reason
  return { text: `${name} changed (${origin})`, origin }
}

export const assess = Effect.fnUntraced(function* (
  turn: Turn,
  facts: Facts,
  observer: Observer
): Effect.fn.Return<Verdict, never, Run> {
  const { state } = yield* Run
  const { name } = turn.step
  const memory = state.getJson<Memory>(name, "memory")
  if (memory === undefined) return stale(state.getJson<string>(name, "forgotten") ?? "no earlier run")

  const changes = compare(memory.facts.inputs, facts.inputs)
  const needs = compare(memory.facts.needs, facts.needs)
  const setup = inWords(compare(memory.facts.setup, facts.setup))
  const undeclared = yield* observer.changes(memory.reads)
  const [own, throughNeeds] = [[...setup, ...inWords(changes), ...undeclared.words], inWords(needs)]
  const since = setup.length + undeclared.words.length + throughNeeds.length === 0 && {
    since: { changes, reads: memory.reads }
  }

  if (own.length > 0) return { ...stale(some([...own, ...throughNeeds]) + undeclared.hint), ...since }
  if (throughNeeds.length > 0)
    return { _tag: "Stale", reason: citeNeed(turn, needs.modified) ?? because(some(throughNeeds)) }
  return memory.failedSince ? { ...stale("its last run did not succeed"), ...since } : { _tag: "Fresh", memory }
})

export const remember = (state: State, name: string, memory: Memory): void => {
  state.setJson(name, "memory", memory)
  state.delete(name, "forgotten")
}

/** Marks a step as begun. Its memory still tells what changed since its last success, but no longer makes it fresh. */
export const begin = (
  { begin: noteOnDisk, state }: Run["Service"],
  name: string,
  canBeKilledHalfway: boolean
): Effect.Effect<void, IoFailed> => {
  const memory = state.getJson<Memory>(name, "memory")
  if (memory !== undefined) state.setJson(name, "memory", { ...memory, failedSince: true })
  return canBeKilledHalfway && state.get(name, "items") !== undefined ? noteOnDisk(name) : Effect.void
}

/** The step runs again next time. `why` becomes the reason for that, in place of "no earlier run". */
export const forget = (state: State, name: string, why?: string): void => {
  state.delete(name, "memory")
  if (why === undefined) state.delete(name, "forgotten")
  else state.setJson(name, "forgotten", why)
}

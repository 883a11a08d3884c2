/**
 * Decides whether a step has to run, and says why. It serves built-in and users' steps alike.
 *
 * A step's memory holds the digests of all that its last success depended on. While they are unchanged, that success
 * stands. Memory is written only after the fact, so losing any of it costs time and never correctness.
 */
import * as Effect from "effect/Effect"
import type { Digest } from "../disk/Digest.ts"
import { Workspace } from "../disk/Workspace.ts"
import type { IoFailed } from "../report/Errors.ts"
import type { Warning } from "../report/Warning.ts"
import { some } from "../report/wording.ts"
import type { Changes } from "./Step.ts"
import { because, type Outcome, type Reason, type TaskContext } from "./Task.ts"

/** Digests, by the name under which a reason cites them. Pairs, because any text can name a file. */
export type Digests = ReadonlyArray<readonly [name: string, digest: Digest]>

export interface Facts {
  /** Code, settings and environment. */
  readonly setup: Digests
  readonly needs: Digests
  readonly inputs: Digests
}

export interface Memory {
  readonly facts: Facts
  readonly digest: Digest
  /** The digest of the output tree, for a step that has one. */
  readonly outputs?: Digest | undefined
  readonly warnings: ReadonlyArray<Warning>
  /** The step has run since and did not succeed, so whatever it acts on is in an unknown state. */
  readonly spoilt?: true
}

export type Verdict =
  | { readonly _tag: "Fresh"; readonly memory: Memory }
  | {
      readonly _tag: "Stale"
      readonly reason: Reason
      /** Present if nothing but inputs changed since the last success. */
      readonly changes?: Changes
    }

export const unchanged: Reason = because("nothing changed")

export const ofNeeds = ({ needNames, needs }: TaskContext): Digests =>
  Object.entries(needs).map(([key, outcome]) => [needNames[key]!, outcome.digest()])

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

/** What differs between two lists of digests, in words. */
export const describe = (before: Digests, now: Digests): Array<string> => inWords(compare(before, now))

const read = (state: Workspace["Service"]["state"], name: string): Memory | undefined => {
  const bytes = state.get(name, "memory")
  return bytes && (JSON.parse(bytes.toString()) as Memory)
}

export const assess = (context: TaskContext, facts: Facts): Effect.Effect<Verdict, never, Workspace> =>
  Workspace.useSync(({ distrustsState, state }): Verdict => {
    if (distrustsState) return { _tag: "Stale", reason: because("forced") }
    const memory = read(state, context.name)
    if (memory === undefined)
      return { _tag: "Stale", reason: because(state.get(context.name, "forgotten")?.toString() ?? "no earlier run") }

    const setup = describe(memory.facts.setup, facts.setup)
    const changes = compare(memory.facts.inputs, facts.inputs)
    const needs = compare(memory.facts.needs, facts.needs)
    const own = [...setup, ...inWords(changes)]
    const throughNeeds = inWords(needs)

    if (own.length > 0) {
      const reason = because(some([...own, ...throughNeeds]))
      return setup.length + throughNeeds.length > 0 ? { _tag: "Stale", reason } : { _tag: "Stale", reason, changes }
    }
    if (throughNeeds.length > 0)
      return { _tag: "Stale", reason: citeNeed(context, needs.modified) ?? because(some(throughNeeds)) }
    return memory.spoilt
      ? { _tag: "Stale", reason: because("its last run did not succeed"), changes }
      : { _tag: "Fresh", memory }
  })

const citeNeed = ({ needNames, needs }: TaskContext, changed: ReadonlyArray<string>): Reason | undefined => {
  const key = Object.keys(needs).find((name) => changed.includes(needNames[name]!) && needs[name]!.status !== "fresh")
  if (key === undefined) return undefined
  const { origin } = needs[key]!.reason
  return { text: `${needNames[key]} changed (${origin})`, origin }
}

/** `result` is the result as text, where it is to be kept. */
export const remember = (name: string, memory: Memory, result?: string): Effect.Effect<void, never, Workspace> =>
  Workspace.useSync(({ state }) => {
    state.set(name, "memory", () => [Buffer.from(JSON.stringify(memory))])
    state.delete(name, "forgotten")
    if (result === undefined) state.delete(name, "result")
    else state.set(name, "result", () => [Buffer.from(result)])
  })

/** The result of the last success, as text that is decoded when it is asked for. */
export const recall = (name: string): Effect.Effect<(() => string) | undefined, never, Workspace> =>
  Workspace.useSync(({ distrustsState, state }) => {
    const bytes = distrustsState ? undefined : state.get(name, "result")
    return bytes && (() => bytes.toString())
  })

/** Marks a step as begun. Its memory still tells what changed since its last success, but no longer makes it fresh. */
export const spoil = (name: string): Effect.Effect<void, IoFailed, Workspace> =>
  Workspace.use(({ begin, state }) => {
    const memory = read(state, name)
    if (memory === undefined) return Effect.void
    state.set(name, "memory", () => [Buffer.from(JSON.stringify({ ...memory, spoilt: true }))])
    return begin(name)
  })

/** `why` becomes the reason for the next run. */
export const forget = (name: string, why?: string): Effect.Effect<void, never, Workspace> =>
  Workspace.useSync(({ state }) => {
    state.delete(name, "memory")
    if (why !== undefined) state.set(name, "forgotten", () => [Buffer.from(why)])
  })

/** The outcome of a step whose last success stands. Its warnings are given again. */
export const reuse = <A>(context: TaskContext, memory: Memory, value: Outcome<A>["value"]): Outcome<A> => {
  for (const warning of memory.warnings) context.warn(warning)
  return { status: "fresh", reason: unchanged, value, digest: () => memory.digest }
}

/** The two kinds of built-in step, each joining a workflow to the engine's freshness check. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Digest from "../../disk/Digest.ts"
import { type ChangeSet, noChanges } from "../../disk/Target.ts"
import * as Freshness from "../../graph/Freshness.ts"
import { because, type Outcome, type Reason, type Task, type TaskContext } from "../../graph/Task.ts"
import type { Failure } from "../../report/Failure.ts"
import { BuildError } from "../../report/Errors.ts"
import type { Warning } from "../../report/Warning.ts"
import { some } from "../../report/wording.ts"
import type { Services } from "../Project.ts"
import type { Findings } from "../workflows/scan.ts"

export type Builtin<A> = Task<A, Services>

export interface Codec<A> {
  readonly encode: (value: A) => string
  readonly decode: (text: string) => A
  readonly warnings: (value: A) => ReadonlyArray<Warning>
}

export const json = <A>(): Codec<A> => ({ encode: JSON.stringify, decode: JSON.parse, warnings: () => [] })

/** Only problems need a Schema: the rest is JSON already, and decoding thousands of skills would slow every rebuild. */
export const findings = <S>(): Codec<Findings<S>> => ({
  encode: (value) =>
    JSON.stringify({ ...value, problems: value.problems.map((problem) => Schema.encodeSync(BuildError)(problem)) }),
  decode: (text) => {
    const value = JSON.parse(text) as Findings<S>
    return { ...value, problems: value.problems.map((problem) => Schema.decodeUnknownSync(BuildError)(problem)) }
  },
  warnings: (value) => value.warnings
})

export interface Computation<A> {
  readonly facts?: Partial<Freshness.Facts>
  readonly codec: Codec<A>
  /** Keeps the result in the state. Without this, it is worked out again whenever a step asks for it. */
  readonly keep?: boolean
  /** `earlier` decodes the kept result of the last success, whatever changed since. */
  readonly run: (earlier: (() => A) | undefined) => Effect.Effect<A, Failure, Services>
  /** Names what changed more exactly than the facts can. */
  readonly explain?: (value: A, earlier: () => A) => ReadonlyArray<string>
  /** Says that the result changes whenever the facts do, so that it need not be encoded to be digested. */
  readonly followsFacts?: boolean
}

/** A step whose result is data. */
export const compute = Effect.fnUntraced(function* <A>(
  context: TaskContext,
  { codec, explain, followsFacts = false, keep = false, run, ...given }: Computation<A>
): Effect.fn.Return<Outcome<A>, Failure, Services> {
  const facts = { setup: [], inputs: [], needs: Freshness.ofNeeds(context), ...given.facts }
  const verdict = yield* Freshness.assess(context, facts)
  const kept = yield* Freshness.recall(context.name)
  if (verdict._tag === "Fresh") {
    const value =
      kept === undefined
        ? Effect.provideContext(run(undefined), yield* Effect.context<Services>())
        : Effect.sync(() => codec.decode(kept()))
    return Freshness.reuse(context, verdict.memory, value)
  }

  let decoded: A | undefined
  const earlier = kept && (() => (decoded ??= codec.decode(kept())))
  const value = yield* run(earlier)
  const text = followsFacts ? JSON.stringify(facts) : codec.encode(value)
  const [digest, warnings] = [Digest.of(text), codec.warnings(value)]
  for (const warning of warnings) context.warn(warning)
  yield* Freshness.remember(context.name, { facts, digest, warnings }, keep ? text : undefined)
  const details = earlier === undefined ? [] : (explain?.(value, earlier) ?? [])
  const reason = details.length > 0 ? because(some(details)) : verdict.reason
  return { status: "ran", reason, digest: () => digest, value: Effect.succeed(value) }
})

export interface Staging {
  readonly facts?: Partial<Freshness.Facts>
  /** What is amiss in the outDir, in words. */
  readonly drift: (memory: Freshness.Memory) => Effect.Effect<ReadonlyArray<string>, Failure, Services>
  /** The change set, and what `drift` will need of this run. */
  readonly run: Effect.Effect<{ readonly changes: ChangeSet; readonly outputs?: Digest.Digest }, Failure, Services>
}

/** A step that compares the outDir with what should be there. Its result holds for this run only. */
export const stage = Effect.fnUntraced(function* (
  context: TaskContext,
  { drift, run, ...given }: Staging
): Effect.fn.Return<Outcome<ChangeSet>, Failure, Services> {
  const facts = { setup: [], inputs: [], needs: [], ...given.facts }
  const verdict = yield* Freshness.assess(context, facts)
  let reason: Reason
  if (verdict._tag === "Stale") reason = verdict.reason
  else {
    const amiss = yield* drift(verdict.memory)
    if (amiss.length === 0) return Freshness.reuse(context, verdict.memory, Effect.succeed(noChanges))
    reason = because(some(amiss))
  }
  const { changes, outputs } = yield* run
  yield* Freshness.remember(context.name, { facts, digest: "", outputs, warnings: [] })
  return { status: "ran", reason, digest: Digest.unique, value: Effect.succeed(changes) }
})

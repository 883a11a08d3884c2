/**
 * What every step that makes something goes through: skip it if it is fresh, else run its stale items and gather them.
 * A built-in step that only computes has no items. A plain user's step has one.
 */
import * as Effect from "effect/Effect"
import * as Equal from "effect/Equal"
import * as Digest from "../disk/Digest.ts"
import { Run } from "../disk/Run.ts"
import type { Contents } from "../files/Contents.ts"
import * as Files from "../files/Files.ts"
import type { BuildError } from "../report/Errors.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import type { Warning } from "../report/Warning.ts"
import { some } from "../report/wording.ts"
import { because, type Extras, type Outcome, type Reason, type Turn } from "./Definition.ts"
import * as Freshness from "./Freshness.ts"
import * as ItemMemory from "./ItemMemory.ts"
import * as Items from "./Items.ts"
import * as Reads from "./Reads.ts"
import { Session } from "./Session.ts"

export type Services = Run | Contents | Session

export interface Product<A> {
  readonly value: Effect.Effect<A, Failure>
  readonly files?: Files.Files | undefined
  /** Equal for equal products. By default, the product is taken to change whenever the step's facts do. */
  readonly digest?: () => Digest.Digest
  /** These fail the step. Like the warnings, they count only when it is not fresh. */
  readonly problems?: ReadonlyArray<BuildError>
  readonly warnings?: ReadonlyArray<Warning>
}

export interface Work<A, R> {
  /** The digests of the step's needs are added to these. */
  readonly facts?: Partial<Pick<Freshness.Facts, "setup" | "inputs">>
  /** Why the step cannot be skipped, if it cannot. */
  readonly always?: string | undefined
  readonly items?: Items.Items<R>
  /** Runs no user's code. It is called again in a later build, if the step is fresh and another one asks for its product. */
  readonly gather: (done: ItemMemory.Done) => Effect.Effect<Product<A>, Failure, R>
  /** Names what changed more exactly than the facts can. */
  readonly explain?: () => ReadonlyArray<string>
  readonly extras?: Extras
}

/** One object for all steps without files, which can thus share the empty folder that stands for them. */
const noFiles = Effect.succeed(Files.empty)

const writtenMeanwhile = "its inputs were written to while it last ran"

/** The value and files of the step's last success. */
const recalled = Effect.fnUntraced(function* <A, R>(name: string, { gather, items }: Work<A, R>) {
  const services = yield* Effect.context<R | Services>()
  const done = items === undefined ? Effect.succeed(ItemMemory.nothingDone) : ItemMemory.recall(name, items)
  const product = yield* Effect.cached(Effect.provideContext(Effect.flatMap(done, gather), services))
  return {
    value: Effect.flatMap(product, ({ value }) => value),
    files: Effect.map(product, ({ files }) => files ?? Files.empty)
  }
})

const reasonFor = (status: Outcome["status"], { origin, text }: Reason, cache: string | undefined): Reason => {
  if (status === "fresh") return { origin, text: Freshness.unchanged.text }
  return { origin, text: status === "ran" ? text : `${text}; found in the ${cache} cache` }
}

export const perform = Effect.fnUntraced(function* <A, R>(
  turn: Turn,
  work: Work<A, R>
): Effect.fn.Return<Outcome<A>, Failure, R | Services> {
  const run = yield* Run
  const { force, state } = run
  const { dryRun, finished, looseFiles, recorder } = yield* Session
  const { always, extras, items } = work
  const { count, step } = turn
  const { name } = step
  const facts = { setup: work.facts?.setup ?? [], inputs: work.facts?.inputs ?? [], needs: Freshness.ofNeeds(turn) }
  const observer = Reads.observer(recorder, looseFiles)

  const earlier = finished.get(name)
  if (always !== undefined && earlier !== undefined && Equal.equals(earlier.facts, facts)) {
    earlier.warnings.forEach(turn.warn)
    return earlier.outcome as Outcome<A>
  }
  const reuses = always === undefined && !(force && earlier === undefined)
  const verdict = reuses ? yield* Freshness.assess(turn, facts, observer) : Freshness.stale(always ?? "forced")

  if (verdict._tag === "Fresh") {
    const { digest, itemCount, warnings } = verdict.memory
    warnings.forEach(turn.warn)
    if (items?.areReported === true) count({ ran: 0, fresh: itemCount, restored: 0, failed: 0 }, itemCount)
    const { files, value } = yield* recalled(name, work)
    return { status: "fresh", reason: Freshness.unchanged, digest, value, files, ...extras }
  }
  const runsUsersCode = items?.code !== undefined
  if (dryRun && runsUsersCode) {
    const { files, value } = yield* recalled(name, work)
    return { status: "ran", reason: verdict.reason, digest: Digest.unique(), value, files, isPending: true, ...extras }
  }

  const warnings: Array<Warning> = []
  const warn = (warning: Warning) => {
    warnings.push(warning)
    turn.warn(warning)
  }
  yield* Freshness.begin(run, name, runsUsersCode)
  const ran =
    items && (yield* Items.run(state, { step, count, warn }, items, { since: verdict.since, observer, reuses }))
  const product = yield* work.gather(ran?.done ?? ItemMemory.nothingDone)
  yield* refuse(product.problems ?? [])
  product.warnings?.forEach(warn)
  // Nothing would ever read the digest of an outcome that is neither remembered nor used.
  const digest = always !== undefined && !turn.isUsed ? "" : (product.digest?.() ?? Digest.ofJson(facts))
  if (always !== undefined) Freshness.forget(state, name)
  else if (ran?.isSound === false) Freshness.forget(state, name, writtenMeanwhile)
  else Freshness.remember(state, name, { facts, reads: ran?.reads ?? [], digest, warnings, itemCount: ran?.count ?? 0 })

  const details = work.explain?.() ?? []
  const status = ran?.status ?? "ran"
  const reason = reasonFor(status, details.length > 0 ? because(some(details)) : verdict.reason, ran?.cache)
  const files = product.files === undefined ? noFiles : Effect.succeed(product.files)
  const outcome = { status, reason, digest, value: product.value, files, ...extras }
  finished.set(name, { facts, outcome, warnings })
  return outcome
})

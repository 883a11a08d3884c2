/**
 * What every step that makes something goes through: skip it if it is fresh, else run its stale items and gather them.
 * A built-in step that only computes has no items. A plain user's step has one.
 */
import * as Effect from "effect/Effect"
import * as Digest from "../disk/Digest.ts"
import { Run } from "../disk/Run.ts"
import type { Contents } from "../files/Contents.ts"
import * as Files from "../files/Files.ts"
import type { BuildError } from "../report/Errors.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import type { Warning } from "../report/Warning.ts"
import { some } from "../report/wording.ts"
import { because, type Extras, type Outcome, type Turn } from "./Definition.ts"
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

const writtenMeanwhile = "its inputs were written to while it last ran"

export const perform = Effect.fnUntraced(function* <A, R>(
  turn: Turn,
  work: Work<A, R>
): Effect.fn.Return<Outcome<A>, Failure, R | Services> {
  const { force } = yield* Run
  const { dryRun, finished, looseFiles, recorder } = yield* Session
  const services = yield* Effect.context<R | Services>()
  const { always, extras, items } = work
  const { name } = turn.step
  const facts = { setup: [], inputs: [], ...work.facts, needs: Freshness.ofNeeds(turn) }
  const observer = Reads.observer(recorder, looseFiles)

  const earlier = finished.get(name)
  if (always !== undefined && earlier?.facts === Digest.ofJson(facts)) {
    earlier.warnings.forEach(turn.warn)
    return earlier.outcome as Outcome<A>
  }
  const isForced = force && earlier === undefined
  const verdict =
    always !== undefined || isForced
      ? Freshness.stale(always ?? "forced")
      : yield* Freshness.assess(turn, facts, observer)

  const fromMemory = Effect.suspend(() => {
    const done = items === undefined ? Effect.succeed(ItemMemory.nothingDone) : ItemMemory.recall(name, items)
    return Effect.flatMap(done, work.gather).pipe(
      Effect.provideContext(services),
      Effect.cached,
      Effect.map((product) => ({
        ...extras,
        value: Effect.flatMap(product, ({ value }) => value),
        files: Effect.map(product, ({ files }) => files ?? Files.empty)
      }))
    )
  })
  if (verdict._tag === "Fresh") {
    const { digest, itemCount, warnings } = verdict.memory
    warnings.forEach(turn.warn)
    if (items?.areReported === true) turn.count({ ran: 0, fresh: itemCount, restored: 0, failed: 0 }, itemCount)
    return { ...(yield* fromMemory), status: "fresh", reason: Freshness.unchanged, digest }
  }
  if (dryRun && items?.runUsersCode === true) {
    return { ...(yield* fromMemory), status: "ran", reason: verdict.reason, digest: Digest.unique(), isPending: true }
  }

  const warnings: Array<Warning> = []
  const warn = (warning: Warning) => {
    warnings.push(warning)
    turn.warn(warning)
  }
  yield* Freshness.begin(name, items?.runUsersCode === true)
  const ran =
    items &&
    (yield* Items.run({ ...turn, warn }, items, { verdict, observer, reuses: always === undefined && !isForced }))
  const product = yield* work.gather(ran?.done ?? ItemMemory.nothingDone)
  yield* refuse(product.problems ?? [])
  product.warnings?.forEach(warn)
  const digest = product.digest?.() ?? Digest.ofJson(facts)
  yield* always === undefined && ran?.isSound !== false
    ? Freshness.remember(name, { facts, reads: ran?.reads ?? [], digest, warnings, itemCount: ran?.count ?? 0 })
    : Freshness.forget(name, always === undefined ? writtenMeanwhile : "no earlier run")

  const details = work.explain?.() ?? []
  const reason = details.length > 0 ? because(some(details)) : verdict.reason
  const status = ran?.status ?? "ran"
  const text = {
    ran: reason.text,
    fresh: Freshness.unchanged.text,
    restored: `${reason.text}; found in the ${ran?.cache} cache`
  }[status]
  const outcome = {
    ...extras,
    status,
    reason: { ...reason, text },
    digest,
    value: product.value,
    files: Effect.succeed(product.files ?? Files.empty)
  }
  finished.set(name, { facts: always === undefined ? "" : Digest.ofJson(facts), outcome, warnings })
  return outcome
})

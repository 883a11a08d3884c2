/**
 * Runs the items of a step: each is fresh, restored from a cache, or run, on its own. What has finished is remembered
 * even if other items fail or the build is interrupted.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Digest from "../disk/Digest.ts"
import { paced } from "../disk/paced.ts"
import type { Run } from "../disk/Run.ts"
import type { Contents } from "../files/Contents.ts"
import type { Files } from "../files/Files.ts"
import type { BuildError } from "../report/Errors.ts"
import { errorsOf, type Failure, refuse } from "../report/Failure.ts"
import type { Warning } from "../report/Warning.ts"
import type { Request } from "./cache/Cache.ts"
import type { Outcome, Turn } from "./Definition.ts"
import type { Stale } from "./Freshness.ts"
import * as ItemMemory from "./ItemMemory.ts"
import * as Reads from "./Reads.ts"
import { Session } from "./Session.ts"

/** What one run of an item gave. */
export interface Made {
  /** The result as JSON. A step that is never skipped may give any value. */
  readonly result: string | { readonly value: unknown }
  readonly files?: Files | undefined
  /** The digests of those files that are a need's own, and so need no copy. */
  readonly borrowed?: ReadonlySet<Digest.Digest> | undefined
  readonly reads?: Reads.Digests
  /** True if it may have read files that nobody saw it read. */
  readonly isOpaque?: boolean
}

export interface Job {
  readonly warn: (warning: Warning) => void
  readonly since: Stale["since"]
}

export interface Item<R> {
  readonly key: string
  /** Covers what this item depends on and the others do not. */
  readonly digest: string
  readonly run: (job: Job) => Effect.Effect<Made, Failure, R>
}

export interface Items<R> extends ItemMemory.Source {
  readonly list: Effect.Effect<ReadonlyArray<Item<R>>, Failure, R>
  /** About the step as a whole. */
  readonly warnings?: Effect.Effect<ReadonlyArray<Warning>>
  /** One more item, which runs when all others have succeeded. It is not counted. */
  readonly last?: ((done: ItemMemory.Done) => Item<R>) | undefined
  /** Covers what all items depend on, in a form that is the same in any checkout. */
  readonly shared: Digest.Digest
  readonly concurrency: number
  readonly runUsersCode: boolean
  /** Whether the report counts them. */
  readonly areReported: boolean
  /** Present if items may come from a cache. */
  readonly cached?: ((key: string) => Pick<Request, "outputs" | "accepts">) | undefined
  /** Tells of finished items whether their declared inputs are still as they were before they ran. */
  readonly verify?: (isOpaque: boolean) => Effect.Effect<(key: string) => boolean, Failure, R>
}

export interface Ran {
  readonly done: ItemMemory.Done
  readonly count: number
  readonly status: Outcome["status"]
  readonly cache: string | undefined
  readonly reads: Reads.Digests
  /** False if a file changed while an item ran, so that the step must not be remembered as a whole. */
  readonly isSound: boolean
}

/** Checking the inputs again costs the same for one finished item as for many, so they are settled in batches. */
const batchMs = 250

interface Unsettled {
  readonly entry: ItemMemory.Entry
  readonly made: Made
}

export const run = Effect.fnUntraced(function* <R>(
  { count, step, warn }: Turn,
  items: Items<R>,
  {
    observer,
    reuses,
    verdict
  }: { readonly verdict: Stale; readonly observer: Reads.Observer; readonly reuses: boolean }
): Effect.fn.Return<Ran, Failure, R | Run | Contents | Session> {
  const { looseFiles, recorder, ...session } = yield* Session
  const clock = yield* Clock.Clock
  const list = yield* items.list
  if (items.warnings !== undefined) (yield* items.warnings).forEach(warn)
  const memory = yield* ItemMemory.open(step.name, items, reuses)
  const cache = items.cached && (yield* session.cache)
  const counts = { ran: 0, fresh: 0, restored: 0, failed: 0 }
  const entries = new Map<string, ItemMemory.Entry>()
  const failures = new Map<
    string,
    { readonly errors: ReadonlyArray<BuildError>; readonly warnings: ReadonlyArray<Warning> }
  >()
  const idOf = ({ digest }: Item<R>) => items.shared.slice(0, 22) + digest
  const requestFor = ({ id, key }: Pick<ItemMemory.Entry, "id" | "key">): Request => ({
    step: step.name,
    facts: [key, id],
    observer,
    ...items.cached!(key)
  })
  let restoredFrom: string | undefined

  const unsettled: Array<Unsettled> = []
  let settledAt = clock.currentTimeMillisUnsafe()
  const settle = Effect.gen(function* () {
    const batch = unsettled.splice(0)
    settledAt = clock.currentTimeMillisUnsafe()
    if (batch.length === 0 || items.verify === undefined) return
    const inputsHold = yield* Effect.orElseSucceed(
      items.verify(batch.some(({ made }) => made.isOpaque)),
      () => () => false
    )
    const afterwards = Reads.observer(recorder, looseFiles)
    const looseHold =
      !batch.some(({ entry }) => entry.reads.some(([name]) => name === Reads.looseFiles)) || (yield* looseFiles.hold)
    for (const { entry, made } of batch) {
      // If a file changed under the item, nobody knows which version of it the result belongs to.
      const { words } = yield* afterwards.changes(entry.reads.filter(([, digest]) => digest !== Reads.absent))
      const holds =
        inputsHold(entry.key) &&
        words.length === 0 &&
        (looseHold || !entry.reads.some(([name]) => name === Reads.looseFiles))
      if (!holds) entry.id = ItemMemory.unsound
      else if (typeof made.result === "string")
        yield* cache?.save(requestFor(entry), { ...entry, result: made.result, files: entry.files }) ?? Effect.void
    }
    settledAt = clock.currentTimeMillisUnsafe()
  }).pipe(Effect.uninterruptible)

  /** Brings some items up to date, and tells `report` how each one ended. */
  const update = Effect.fnUntraced(function* (
    wanted: ReadonlyArray<Item<R>>,
    report: (how: keyof typeof counts) => void
  ) {
    const holding = new Set<Reads.Digests>()
    for (const reads of memory.readSets) if ((yield* observer.changes(reads)).words.length === 0) holding.add(reads)
    yield* paced(wanted, (item) => {
      const earlier = memory.earlier.get(item.key)
      if (earlier?.id !== idOf(item) || !holding.has(earlier.reads)) return
      entries.set(item.key, earlier)
      report("fresh")
    })
    const stale = () => wanted.filter(({ key }) => !entries.has(key))

    const restore = Effect.fnUntraced(function* (item: Item<R>) {
      const hit = yield* cache!.restore(requestFor({ key: item.key, id: idOf(item) }))
      if (hit === undefined) return
      entries.set(item.key, yield* memory.keep(item.key, idOf(item), hit, hit.warnings))
      restoredFrom = hit.from
      report("restored")
    })
    if (cache !== undefined && reuses)
      yield* Effect.forEach(stale(), restore, { concurrency: cache.concurrency, discard: true })

    const runOne = (item: Item<R>) => {
      const warnings: Array<Warning> = []
      return item.run({ since: verdict.since, warn: (warning) => void warnings.push(warning) }).pipe(
        Effect.flatMap((made) =>
          Effect.map(memory.keep(item.key, idOf(item), made, warnings), (entry) => {
            entries.set(item.key, entry)
            unsettled.push({ entry, made })
          }).pipe(Effect.uninterruptible)
        ),
        Effect.matchEffect({
          onSuccess: () => {
            report("ran")
            return clock.currentTimeMillisUnsafe() - settledAt > batchMs ? settle : Effect.void
          },
          onFailure: (failure) =>
            Effect.sync(() => (failures.set(item.key, { errors: errorsOf(failure), warnings }), report("failed")))
        })
      )
    }
    yield* Effect.forEach(stale(), runOne, { concurrency: items.concurrency, discard: true })
  })

  const all = [...list]
  const inOrder = () => all.flatMap(({ key }) => entries.get(key) ?? [])
  let lastRan = false
  let saved: ItemMemory.Saved | undefined
  yield* Effect.gen(function* () {
    if (items.areReported) count(counts, list.length)
    yield* update(list, (how) => {
      counts[how]++
      if (items.areReported && how !== "fresh") count(counts, list.length)
    })
    if (items.last === undefined || failures.size > 0) return
    all.push(items.last(ItemMemory.doneOf(inOrder())))
    yield* update(all.slice(-1), (how) => (lastRan = how !== "fresh"))
  }).pipe(
    Effect.onExit(() =>
      Effect.flatMap(settle, () => Effect.map(memory.save(inOrder()), (result) => void (saved = result)))
    )
  )

  if (items.areReported) count(counts, list.length)
  for (const { key } of all) (entries.get(key) ?? failures.get(key))?.warnings.forEach(warn)
  const { conflicts, done } = saved!
  yield* refuse([...all.flatMap(({ key }) => failures.get(key)?.errors ?? []), ...conflicts])

  const isIdle =
    !lastRan && counts.fresh === list.length && all.length === memory.earlier.size && memory.earlier.size > 0
  return {
    done,
    count: list.length,
    status: isIdle ? "fresh" : counts.ran === 0 && counts.restored > 0 ? "restored" : "ran",
    cache: restoredFrom,
    reads: [...new Map([...new Set(inOrder().map(({ reads }) => reads))].flat())],
    isSound: inOrder().every(({ id }) => id !== ItemMemory.unsound)
  }
})

/**
 * Runs the items of a step: each is fresh, restored from a cache, or run, on its own. What has finished is remembered
 * even if other items fail or the build is interrupted.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Digest from "../disk/Digest.ts"
import { paced } from "../disk/paced.ts"
import type { Run } from "../disk/Run.ts"
import type { State } from "../disk/State.ts"
import type { Contents } from "../files/Contents.ts"
import type { Files } from "../files/Files.ts"
import type { ItemCounts } from "../report/BuildReport.ts"
import type { BuildError } from "../report/Errors.ts"
import { errorsOf, type Failure, failureOf } from "../report/Failure.ts"
import type { Warning } from "../report/Warning.ts"
import type { Cache, Request } from "./cache/Cache.ts"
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
  readonly reads?: Reads.Digests | undefined
  /** True if it may have read files that nobody saw it read. */
  readonly isOpaque?: boolean | undefined
}

export interface Job {
  readonly warn: (warning: Warning) => void
  readonly since: Stale["since"]
}

export interface Item<R> {
  readonly key: string
  /** Covers what this item depends on and the others do not. */
  readonly digest: string
  /** Absent where the step has `runTogether`. */
  readonly run?: (job: Job) => Effect.Effect<Made, Failure, R>
}

/** An item that has to run: its place in the list, and its last result, from whatever it depended on then. */
export interface Outdated {
  readonly at: number
  readonly result: string | undefined
}

/** For items that run a user's code, which may be slow and may change files. */
export interface Precautions<R> {
  readonly concurrency: number
  /** About the step as a whole. */
  readonly warnings: Effect.Effect<ReadonlyArray<Warning>> | undefined
  /**
   * Tells of finished items whether their declared inputs are still as they were before they ran. Absent for a step that
   * is never skipped.
   */
  readonly verify: ((isOpaque: boolean) => Effect.Effect<(key: string) => boolean, Failure, R>) | undefined
}

export interface Items<R> extends ItemMemory.Source {
  readonly list: Effect.Effect<ReadonlyArray<Item<R>>, Failure, R>
  /** For items so small that running each on its own would cost more than its work. They give only results. */
  readonly runTogether?: (stale: ReadonlyArray<Outdated>) => Effect.Effect<ReadonlyArray<string>, Failure, R>
  /** One more item, which runs when all others have succeeded. It is not counted. */
  readonly last?: ((done: ItemMemory.Done) => Item<R>) | undefined
  /** Covers what all items depend on, in a form that is the same in any checkout. */
  readonly shared: Digest.Digest
  readonly code?: Precautions<R>
  /** True for a single item that gives no files and is never reused. */
  readonly isForgettable?: boolean
  /** Whether the report counts them. */
  readonly areReported: boolean
  /** Present if items may come from a cache. */
  readonly cached?: ((key: string) => Pick<Request, "outputs" | "accepts">) | undefined
}

type StepTurn = Pick<Turn, "step" | "count" | "warn">

/** What the freshness check has found, as far as the items need it. */
export interface Terms {
  readonly since: Stale["since"]
  readonly observer: Reads.Observer
  /** False if nothing that was made before counts. */
  readonly reuses: boolean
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

/** Checking the inputs again costs the same for one finished item as for many, so they are verified in batches. */
const batchMs = 250

/** A step's items while they are brought up to date. */
interface Progress<R> {
  readonly turn: StepTurn
  readonly items: Items<R>
  readonly terms: Terms
  readonly memory: ItemMemory.ItemMemory
  readonly cache: Cache | undefined
  readonly clock: Clock.Clock
  /** By key. */
  readonly entries: Map<string, ItemMemory.Entry>
  readonly failures: Map<
    string,
    { readonly errors: ReadonlyArray<BuildError>; readonly warnings: ReadonlyArray<Warning> }
  >
  readonly unverified: Array<{ readonly entry: ItemMemory.Entry; readonly isOpaque: boolean }>
  verifiedAt: number
  restoredFrom: string | undefined
}

type Ending = keyof ItemCounts

const idOf = <R>({ shared }: Items<R>, { digest }: Item<R>) => shared.slice(0, 22) + digest

const requestFor = <R>({ items, terms, turn }: Progress<R>, key: string, id: string): Request => ({
  step: turn.step.name,
  facts: [key, id],
  observer: terms.observer,
  ...items.cached!(key)
})

/** Caches the items that have run, but for those under which a file changed: nobody knows which version they saw. */
const verifyBatch = Effect.fnUntraced(function* <R>(progress: Progress<R>) {
  const { cache, clock, items, unverified } = progress
  const batch = unverified.splice(0)
  progress.verifiedAt = clock.currentTimeMillisUnsafe()
  const { looseFiles, recorder } = yield* Session
  const inputsHold = yield* Effect.orElseSucceed(
    items.code!.verify!(batch.some(({ isOpaque }) => isOpaque)),
    () => () => false
  )
  const afterwards = Reads.observer(recorder, looseFiles)
  const readsLoose = ({ reads }: ItemMemory.Entry) => reads.some(([name]) => name === Reads.looseFiles)
  const looseHold = !batch.some(({ entry }) => readsLoose(entry)) || (yield* looseFiles.hold)
  for (const { entry } of batch) {
    const { files, id, key, reads, result, warnings } = entry
    const { words } = yield* afterwards.changes(reads.filter(([, digest]) => digest !== Reads.absent))
    if (!inputsHold(key) || words.length > 0 || (!looseHold && readsLoose(entry))) entry.id = ItemMemory.unsound
    else if (cache !== undefined && typeof result === "string")
      yield* cache.save(requestFor(progress, key, id), { result, files, reads, warnings })
  }
  progress.verifiedAt = clock.currentTimeMillisUnsafe()
}, Effect.uninterruptible)

const restore = Effect.fnUntraced(function* <R>(progress: Progress<R>, item: Item<R>, report: (how: Ending) => void) {
  const { cache, entries, items, memory } = progress
  const id = idOf(items, item)
  const hit = yield* cache!.restore(requestFor(progress, item.key, id))
  if (hit === undefined) return
  entries.set(item.key, yield* ItemMemory.keep(memory, item.key, id, hit, hit.warnings))
  progress.restoredFrom = hit.from
  report("restored")
})

const runOne = <R>(progress: Progress<R>, item: Item<R>, report: (how: Ending) => void) => {
  const { clock, entries, failures, items, memory, terms, unverified } = progress
  const { code } = items
  const warnings: Array<Warning> = []
  const id = code !== undefined && code.verify === undefined ? ItemMemory.unsound : idOf(items, item)
  const keep = (made: Made) =>
    Effect.mapEager(ItemMemory.keep(memory, item.key, id, made, warnings), (entry) => {
      entries.set(item.key, entry)
      if (code?.verify !== undefined) unverified.push({ entry, isOpaque: made.isOpaque === true })
    })
  const running = item.run!({ since: terms.since, warn: (warning) => void warnings.push(warning) })
  return Effect.matchEffect(
    Effect.flatMap(running, (made) => (made.files === undefined ? keep(made) : Effect.uninterruptible(keep(made)))),
    {
      onSuccess: () => {
        report("ran")
        const isDue = unverified.length > 0 && clock.currentTimeMillisUnsafe() - progress.verifiedAt > batchMs
        return isDue ? verifyBatch(progress) : Effect.void
      },
      onFailure: (failure) => {
        failures.set(item.key, { errors: errorsOf(failure), warnings })
        return Effect.sync(() => report("failed"))
      }
    }
  )
}

const runTogether = <R>(
  { entries, items, memory }: Progress<R>,
  wanted: ReadonlyArray<Item<R>>,
  report: (how: Ending) => void
) => {
  const stale: Array<Outdated> = []
  wanted.forEach(({ key }, at) => {
    if (!entries.has(key)) stale.push({ at, result: memory.earlier.get(key)?.result as string | undefined })
  })
  return Effect.map(items.runTogether!(stale), (results) =>
    results.forEach((result, index) => {
      const item = wanted[stale[index]!.at]!
      entries.set(item.key, ItemMemory.withoutFiles(item.key, idOf(items, item), { result }))
      report("ran")
    })
  )
}

/** Brings some items up to date, and tells `report` how each one ended. */
const update = Effect.fnUntraced(function* <R>(
  progress: Progress<R>,
  wanted: ReadonlyArray<Item<R>>,
  report: (how: Ending) => void
) {
  const { cache, entries, items, memory, terms } = progress
  let stale = wanted
  if (memory.earlier.size > 0) {
    const holding = new Set<Reads.Digests>()
    for (const reads of memory.readSets)
      if ((yield* terms.observer.changes(reads)).words.length === 0) holding.add(reads)
    yield* paced(wanted, (item) => {
      const earlier = memory.earlier.get(item.key)
      if (earlier?.id !== idOf(items, item) || !holding.has(earlier.reads)) return
      entries.set(item.key, earlier)
      report("fresh")
    })
    stale = stale.filter(({ key }) => !entries.has(key))
  }
  if (cache !== undefined && terms.reuses) {
    yield* Effect.forEach(stale, (item) => restore(progress, item, report), {
      concurrency: cache.concurrency,
      discard: true
    })
    stale = stale.filter(({ key }) => !entries.has(key))
  }
  if (items.runTogether !== undefined) return yield* runTogether(progress, wanted, report)
  if (stale.length === 1) return yield* runOne(progress, stale[0]!, report)
  const concurrency = items.code?.concurrency ?? 1
  yield* Effect.forEach(stale, (item) => runOne(progress, item, report), { concurrency, discard: true })
})

const entriesOf = <R>({ entries }: Progress<R>, all: ReadonlyArray<Item<R>>) =>
  all.map(({ key }) => entries.get(key)).filter((entry) => entry !== undefined)

const runRemembering = Effect.fnUntraced(function* <R>(
  turn: StepTurn,
  items: Items<R>,
  terms: Terms
): Effect.fn.Return<Ran, Failure, R | Run | Contents | Session> {
  const { count, step, warn } = turn
  const clock = yield* Clock.Clock
  const list = yield* items.list
  if (items.code?.warnings !== undefined) (yield* items.code.warnings).forEach(warn)
  const memory = yield* ItemMemory.open(step.name, items, terms.reuses)
  const progress: Progress<R> = {
    turn,
    items,
    terms,
    memory,
    cache: items.cached && (yield* (yield* Session).cache),
    clock,
    entries: new Map(),
    failures: new Map(),
    unverified: [],
    verifiedAt: clock.currentTimeMillisUnsafe(),
    restoredFrom: undefined
  }
  const { entries, failures } = progress

  const counts = { ran: 0, fresh: 0, restored: 0, failed: 0 }
  const showCounts = () => items.areReported && count(counts, list.length)
  const all = [...list]
  let lastRan = false
  const updateLast = () => {
    if (items.last === undefined || failures.size > 0) return Effect.void
    all.push(items.last(ItemMemory.doneOf(entriesOf(progress, all))))
    return update(progress, all.slice(-1), (how) => (lastRan = how !== "fresh"))
  }
  let saved: ItemMemory.Saved | undefined
  const save = () => Effect.map(ItemMemory.save(memory, entriesOf(progress, all)), (result) => void (saved = result))

  showCounts()
  const updating = update(progress, list, (how) => {
    counts[how]++
    if (how !== "fresh") showCounts()
  })
  yield* Effect.onExit(Effect.flatMap(updating, updateLast), () =>
    progress.unverified.length > 0 ? Effect.flatMap(verifyBatch(progress), save) : save()
  )
  showCounts()

  const { conflicts, done } = saved!
  for (const { key } of all) (entries.get(key) ?? failures.get(key))?.warnings.forEach(warn)
  if (failures.size + conflicts.length > 0)
    return yield* failureOf([...all.flatMap(({ key }) => failures.get(key)?.errors ?? []), ...conflicts])

  const reads = new Map<string, Digest.Digest>()
  for (const set of new Set(done.results.map((entry) => entry.reads)))
    for (const [name, digest] of set) reads.set(name, digest)
  const isIdle =
    !lastRan && counts.fresh === list.length && all.length === memory.earlier.size && memory.earlier.size > 0
  return {
    done,
    count: list.length,
    status: isIdle ? "fresh" : counts.ran === 0 && counts.restored > 0 ? "restored" : "ran",
    cache: progress.restoredFrom,
    reads: [...reads],
    isSound: done.results.every(({ id }) => id !== ItemMemory.unsound)
  }
})

const runWithoutMemory = <R>({ warn }: StepTurn, items: Items<R>): Effect.Effect<Ran, Failure, R> =>
  Effect.flatMapEager(items.list, (list) =>
    Effect.map(list[0]!.run!({ since: undefined, warn }), (made) => ({
      done: ItemMemory.doneOf([ItemMemory.withoutFiles("", ItemMemory.unsound, made)]),
      count: 1,
      status: "ran",
      cache: undefined,
      reads: [],
      isSound: false
    }))
  )

/** Leaves the items' memory alone where there is nothing to put into it, and nothing from an earlier build to take out. */
export const run = <R>(
  state: State,
  turn: StepTurn,
  items: Items<R>,
  terms: Terms
): Effect.Effect<Ran, Failure, R | Run | Contents | Session> =>
  items.isForgettable === true && state.get(turn.step.name, "items") === undefined
    ? runWithoutMemory(turn, items)
    : runRemembering(turn, items, terms)

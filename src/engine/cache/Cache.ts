/**
 * Restores and saves items through the local store, then a shared one. Trouble with either only ever warns.
 *
 * What an item declares gives its first key. If it read nothing more, its entry lies there. Otherwise an index lies there,
 * with the names of what it read, and the present digests of those give the entry's key. So variants lie side by side.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import * as Digest from "../../disk/Digest.ts"
import type { Sized } from "../../disk/Disk.ts"
import { ensureFolder } from "../../disk/OutDir.ts"
import { contains } from "../../disk/paths.ts"
import { Run } from "../../disk/Run.ts"
import type { Contents } from "../../files/Contents.ts"
import type { IoFailed } from "../../report/Errors.ts"
import { type Warning, warning } from "../../report/Warning.ts"
import { codeId } from "../../version.ts"
import type { Digests, Observer } from "../Reads.ts"
import { CacheError, CacheStore, tooLarge } from "./CacheStore.ts"
import * as Entry from "./Entry.ts"
import * as LocalStore from "./LocalStore.ts"
import * as RemoteSettings from "./RemoteSettings.ts"

export interface Settings extends LocalStore.Options {
  readonly remote: RemoteSettings.Given
  readonly store: CacheStore["Service"] | undefined
}

export interface Request {
  readonly step: string
  /** All that the item declares, in a form that is the same in any checkout. */
  readonly facts: unknown
  readonly outputs: ReadonlyArray<string>
  /** Fails for a result that the step could not have given. */
  readonly accepts: (result: string) => Effect.Effect<unknown, unknown>
  readonly observer: Observer
}

type Found = Entry.Entry & { readonly reads: Digests }

export interface Cache {
  /** How many lookups are worth having under way at once. */
  readonly concurrency: number
  readonly restore: (request: Request) => Effect.Effect<(Found & { readonly from: string }) | undefined>
  /** Uploads go on in the background. */
  readonly save: (request: Request, entry: Found) => Effect.Effect<void>
  /** Waits for the uploads, and gives at most one warning for each store. */
  readonly finish: Effect.Effect<ReadonlyArray<Warning>>
}

type Tier = "local" | "remote"

const mostVariants = 16
const mostRequests = 64

/** Windows has no executable bit, so its entries must never stand for another system's. */
const firstKey = ({ facts, step }: Request) =>
  Digest.hex(JSON.stringify([codeId, process.platform === "win32", step, facts]))

const variantKey = (first: string, reads: Digests) => Digest.hex(JSON.stringify([first, reads]))

const openShared = Effect.fnUntraced(function* ({ maxSize, remote, store }: Settings) {
  const own = store ?? Option.getOrUndefined(yield* Effect.serviceOption(CacheStore))
  if (own !== undefined) return own
  const options = yield* RemoteSettings.resolve(remote)
  if (options === undefined) return undefined
  const { layer } = yield* Effect.promise(() => import("./RemoteStore.ts"))
  return Context.get(yield* Layer.build(layer({ ...options, maxSize: maxSize || Infinity })), CacheStore)
})

export const make = Effect.fnUntraced(function* (
  settings: Settings
): Effect.fn.Return<Cache, never, Run | Contents | FileSystem.FileSystem | Scope.Scope> {
  const { home, platform, readOnly, scratch } = yield* Run
  const within = Effect.provideContext(yield* Effect.context<Run | Contents>())
  const { dir, maxSize } = settings
  // Entries may hold what a private folder guards. A folder of the user's choosing keeps the mode that they gave it.
  if (!readOnly && contains(home, dir))
    yield* Effect.ignore(Effect.andThen(ensureFolder(platform, dir), platform.disk.setMode(dir, 0o700)))
  const local = readOnly || maxSize === 0 ? undefined : yield* LocalStore.open(platform, settings)
  let shared = readOnly ? undefined : yield* openShared(settings)

  const warnings = new Map<Tier, Warning>()
  const tolerate = (tier: Tier, { step }: Request) =>
    Effect.catch((error: CacheError | IoFailed) =>
      Effect.sync(() => {
        const reason = error._tag === "CacheError" ? error.reason : `the disk gave ${error.code}`
        const text = `The ${tier} cache failed for step "${step}": ${reason}. The build goes on without that entry.`
        warnings.getOrInsert(tier, warning("CacheFailed", text, { step }))
        if (error._tag === "CacheError" && error.isDown === true) shared = undefined
        return undefined
      })
    )

  const download = Effect.fnUntraced(function* (
    key: string
  ): Effect.fn.Return<Sized | undefined, CacheError | IoFailed> {
    const path = yield* scratch
    if (shared === undefined || !(yield* shared.get(key, platform.native(path)))) return undefined
    return { path, size: (yield* platform.stat(path))?.size ?? 0 }
  })
  const fetch = Effect.fnUntraced(function* (tier: Tier, key: string, request: Request) {
    const file = yield* tier === "remote" ? download(key) : (local?.find(key) ?? Effect.undefined)
    if (file === undefined) return undefined
    const entry = yield* Entry.read(file.path, file.size, key, request.outputs)
    if (entry.variants === undefined) {
      // A result that is no JSON at all is a defect anywhere else, since only this build's own state holds results.
      const fits = !entry.result.includes("\n") && Exit.isSuccess(yield* Effect.exit(request.accepts(entry.result)))
      if (!fits) return yield* new CacheError({ reason: "an entry does not fit its step" })
    }
    if (tier === "remote" && file.size <= maxSize)
      yield* local?.adopt(key, file).pipe(tolerate("local", request)) ?? Effect.void
    return entry
  })

  /** The variants that lookups have met, for `save` to keep. */
  const indexes = new Map<string, NonNullable<Entry.Entry["variants"]>>()
  const lookUp = Effect.fnUntraced(function* (tier: Tier, request: Request) {
    const key = firstKey(request)
    const first = yield* fetch(tier, key, request)
    if (first?.variants === undefined) return first && { ...first, reads: [], from: tier }
    indexes.set(key, [...(indexes.get(key) ?? []), ...first.variants])
    for (const names of first.variants.slice(0, mostVariants)) {
      const reads = yield* request.observer.observe(names)
      const entry = yield* fetch(tier, variantKey(key, reads), request)
      if (entry !== undefined && entry.variants === undefined) return { ...entry, reads, from: tier }
    }
    return undefined
  })

  const uploads: Array<Fiber.Fiber<unknown>> = []
  const lanes = yield* Semaphore.make(mostRequests / 4)
  const scope = yield* Effect.scope
  const uploading = () => (settings.remote.readOnly === true ? undefined : shared)
  const store = Effect.fnUntraced(function* (key: string, entry: Entry.Entry, request: Request) {
    const tier = local === undefined ? "remote" : "local"
    const path = yield* Effect.gen(function* () {
      const draft = yield* local?.draft(key) ?? scratch
      const size = yield* Effect.onError(Entry.write(draft, key, entry, maxSize || Infinity), () =>
        Effect.ignore(platform.disk.remove(draft))
      )
      if (size === undefined) return yield* tooLarge(maxSize)
      return local === undefined ? draft : yield* local.adopt(key, { path: draft, size })
    }).pipe(
      // A file that the step passed on from a need has changed since, which is no fault of the cache.
      Effect.catchIf(
        (error) => error._tag === "IoFailed" && error.code === "CHANGED",
        () => Effect.undefined
      ),
      tolerate(tier, request)
    )
    if (path === undefined || uploading() === undefined) return
    const upload = Effect.suspend(() => uploading()?.put(key, platform.native(path)) ?? Effect.void)
    uploads.push(
      yield* upload.pipe(tolerate("remote", request), lanes.withPermit, Effect.interruptible, Effect.forkIn(scope))
    )
  })

  return {
    concurrency: shared === undefined ? 1 : mostRequests,
    restore: Effect.fnUntraced(function* (request) {
      const nearby = yield* lookUp("local", request).pipe(tolerate("local", request))
      return (
        nearby ??
        (shared === undefined ? undefined : yield* lookUp("remote", request).pipe(tolerate("remote", request)))
      )
    }, within),
    save: Effect.fnUntraced(function* (request, { reads, ...entry }) {
      if (local === undefined && uploading() === undefined) return
      const key = firstKey(request)
      if (reads.length === 0) return yield* store(key, entry, request)
      yield* store(variantKey(key, reads), entry, request)
      const variants = [reads.map(([name]) => name), ...(indexes.get(key) ?? [])].map(
        (names) => [JSON.stringify(names), names] as const
      )
      yield* store(
        key,
        { result: "", warnings: [], variants: [...new Map(variants).values()].slice(0, mostVariants) },
        request
      )
    }, within),
    finish: Effect.suspend(() => Effect.map(Fiber.awaitAll(uploads.splice(0)), () => [...warnings.values()]))
  }
})

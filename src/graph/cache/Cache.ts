/** Restores and saves steps through the local store, then the remote one. Trouble with either only ever warns. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import * as Digest from "../../disk/Digest.ts"
import { ensureFolder } from "../../disk/OutDir.ts"
import { contains } from "../../disk/paths.ts"
import { Workspace } from "../../disk/Workspace.ts"
import { type Warning, warning } from "../../report/Warning.ts"
import { version } from "../../version.ts"
import * as Outputs from "../Outputs.ts"
import * as Result from "../Result.ts"
import type { Definition } from "../Step.ts"
import * as Archive from "./Archive.ts"
import * as LocalStore from "./LocalStore.ts"
import type * as RemoteStore from "./RemoteStore.ts"
import { CacheError, Store } from "./Store.ts"

export interface Settings extends LocalStore.Options {
  readonly remote: (Omit<RemoteStore.Options, "maxSize"> & { readonly readOnly: boolean }) | undefined
}

/** All that a run of a step left behind. */
export interface Entry {
  readonly result: string
  readonly outputs: Outputs.Outputs | undefined
  readonly warnings: ReadonlyArray<Warning>
}

export interface Request {
  /** All that the step depends on, in a form that is the same in any checkout. */
  readonly facts: unknown
  readonly step: Definition
  readonly warn: (warning: Warning) => void
}

export interface Cache {
  readonly restore: (request: Request) => Effect.Effect<{ readonly entry: Entry; readonly from: string } | undefined>
  readonly save: (request: Request, entry: Entry) => Effect.Effect<void>
}

interface Tier {
  readonly name: "local" | "remote"
  readonly store: Store["Service"]
  readonly writable: boolean
  warned: boolean
  /** A store that has failed is left alone for the rest of the build, so that its timeouts do not add up. */
  down: boolean
}

const keyOf = ({ facts, step }: Request): string => Digest.hex(JSON.stringify([version, step.name, facts]))

const misfit = () => new CacheError({ reason: "an entry does not fit its step" })

const unpack = Effect.fnUntraced(function* (request: Request, file: string) {
  const { name, outputs: declared = [] } = request.step
  const folder = yield* (yield* Workspace).scratch
  const { key, result, warnings, ...manifest } = yield* Archive.unpack(file, declared, folder)
  const outputs = yield* Effect.mapError(
    Outputs.collect(name, declared, folder, () => {}),
    misfit
  )
  // A result that is no JSON at all is a defect anywhere else, since only this build's own state holds results.
  yield* Result.decode(request.step, () => result).pipe(Effect.catchDefect(Effect.fail), Effect.mapError(misfit))
  return key === keyOf(request) && outputs.tree.digest === manifest.outputs
    ? { result, outputs, warnings }
    : yield* misfit()
})

export const make = Effect.fnUntraced(function* ({
  remote,
  ...local
}: Settings): Effect.fn.Return<Cache, never, Workspace | FileSystem.FileSystem | Scope.Scope> {
  const workspace = yield* Workspace
  const services = yield* Effect.context<Workspace | FileSystem.FileSystem>()
  const { distrustsState, home, platform, readOnly, scratch } = workspace
  if (!readOnly && contains(home, local.dir)) yield* Effect.ignore(ensureFolder(platform, local.dir))

  const open = (name: Tier["name"], layer: Layer.Layer<Store, never, FileSystem.FileSystem>, writable: boolean) =>
    Effect.map(Layer.build(layer), (built): Tier => ({
      name,
      store: Context.get(built, Store),
      writable,
      warned: false,
      down: false
    }))
  const tiers: Array<Tier> = []
  if (!readOnly && local.maxSize > 0) tiers.push(yield* open("local", LocalStore.layer(local), true))
  if (!readOnly && remote !== undefined) {
    const { layer } = yield* Effect.promise(() => import("./RemoteStore.ts"))
    tiers.push(yield* open("remote", layer({ ...remote, maxSize: local.maxSize || Infinity }), !remote.readOnly))
  }

  const tolerate = (tier: Tier, { step, warn }: Request, isDown: boolean) =>
    Effect.catch((error: { readonly message: string }) =>
      Effect.sync(() => {
        const reason = error instanceof CacheError ? error.reason : "an entry could not be staged"
        const text = `The ${tier.name} cache failed for step "${step.name}": ${reason}. The build goes on without it.`
        if (!tier.warned) warn(warning("CacheFailed", text, { step: step.name }))
        tier.warned = true
        tier.down ||= isDown
        return undefined
      })
    )

  const put = Effect.fnUntraced(function* (into: ReadonlyArray<Tier>, request: Request, file: string) {
    for (const tier of into) {
      if (tier.writable && !tier.down)
        yield* tier.store.put(keyOf(request), file).pipe(tolerate(tier, request, tier.name === "remote"))
    }
  })

  return {
    restore: Effect.fnUntraced(function* (request) {
      for (const tier of distrustsState ? [] : tiers) {
        if (tier.down) continue
        const file = yield* Effect.flatMap(scratch, (to) =>
          Effect.map(tier.store.get(keyOf(request), to), (found) => (found ? to : undefined))
        ).pipe(tolerate(tier, request, tier.name === "remote"))
        if (file === undefined) continue
        const entry = yield* unpack(request, file).pipe(tolerate(tier, request, false))
        if (entry === undefined) continue
        yield* put(tiers.slice(0, tiers.indexOf(tier)), request, file)
        return { entry, from: tier.name }
      }
      return undefined
    }, Effect.provideContext(services)),

    save: Effect.fnUntraced(function* (request, { outputs, result, warnings }) {
      const first = tiers.find((tier) => tier.writable && !tier.down)
      if (first === undefined || outputs === undefined) return
      const manifest = { key: keyOf(request), result, warnings, outputs: outputs.tree.digest }
      const file = yield* Effect.tap(scratch, (to) => Archive.pack(manifest, outputs, to)).pipe(
        tolerate(first, request, false)
      )
      if (file !== undefined) yield* put(tiers, request, file)
    }, Effect.provideContext(services))
  }
})

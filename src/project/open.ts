/** Opens a project for one run: its outDir and state, and all that the steps share. */
import * as ConfigProvider from "effect/ConfigProvider"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import * as Scope from "effect/Scope"
import { Syncs } from "../destination/Destination.ts"
import * as Ledger from "../destination/Ledger.ts"
import { Held, heldVariable } from "../disk/Lock.ts"
import { lockId } from "../disk/OutDir.ts"
import { join } from "../disk/paths.ts"
import { upFrom } from "../disk/Platform.ts"
import { Run } from "../disk/Run.ts"
import { sharedOwner } from "../disk/State.ts"
import { Watcher } from "../disk/Watcher.ts"
import type { Cache } from "../engine/cache/Cache.ts"
import * as LooseFiles from "../engine/LooseFiles.ts"
import * as Reads from "../engine/Reads.ts"
import { Session } from "../engine/Session.ts"
import * as Uncaught from "../engine/Uncaught.ts"
import { type Environment, isBase } from "../engine/Variables.ts"
import { Contents } from "../files/Contents.ts"
import type { BuildEvent } from "../report/BuildEvent.ts"
import type { Failure } from "../report/Failure.ts"
import type { Warning } from "../report/Warning.ts"
import { origin } from "./Config.ts"
import type { Services } from "./pipeline.ts"
import type { Settings } from "./Settings.ts"
import type { StepGraph } from "./StepGraph.ts"

export interface RunOptions {
  /** Hears of progress and of commands' output. */
  readonly onEvent?: ((event: BuildEvent) => void) | undefined
  /** Where `env` and the cache's variables come from. Default: `process.env`, and for the cache Effect's `ConfigProvider`. */
  readonly environment?: Environment | undefined
}

export interface Mode extends RunOptions {
  readonly readOnly: boolean
  readonly dryRun?: boolean | undefined
  readonly force?: boolean | undefined
}

export interface Opened {
  readonly services: Context.Context<Services>
  /** Waits for uploads to the cache, and gives its warnings. */
  readonly finishCache: Effect.Effect<ReadonlyArray<Warning>>
}

/** The locks of the builds that this one runs within. */
export const heldLocks = ({ environment = process.env }: RunOptions): Effect.Effect<string> =>
  Held.useSync((held) => `${held} ${environment[heldVariable] ?? ""}`.trim())

export const runLayer = (
  { outDir, platform }: Settings,
  { force = false, onEvent, readOnly }: Mode,
  held: string
): Layer.Layer<Run | Contents | Syncs, Failure, FileSystem.FileSystem> =>
  Layer.fresh(
    Layer.provideMerge(
      Layer.merge(Contents.layer, Syncs.layer),
      Run.layer({ platform, outDir, readOnly, force, held, onWait: () => onEvent?.({ _tag: "Waiting" }) })
    )
  )

const recorderOf = Effect.fnUntraced(function* (
  { cache, config, outDir, platform }: Settings,
  searchPath: ReadonlyArray<string>,
  held: string
) {
  const { force, state } = yield* Run
  const owner = `${sharedOwner}reads`
  let known: Map<string, string> | undefined
  const used = new Map<string, string>()
  const load = () => (known ??= new Map(force ? [] : state.getJson<Array<[string, string]>>(owner, "digests")))
  const surroundings: Reads.Surroundings = {
    root: platform.root,
    workspace: yield* platform.workspace,
    ownFolders: [outDir, cache.dir],
    searchPath,
    heldLocks: held,
    watcher: yield* Watcher,
    known: {
      get: (file) => {
        const entry = load().get(file)
        if (entry !== undefined) used.set(file, entry)
        return entry
      },
      set: (file, entry) => {
        load().set(file, entry)
        used.set(file, entry)
        state.set(owner, "digests", () => [Buffer.from(JSON.stringify([...used]))])
      }
    }
  }
  const { signatureKey, team, token, url } = cache.remote
  return config[origin]!.recorder(
    surroundings,
    [url, team, token, signatureKey].map((value) => (Redacted.isRedacted(value) ? Redacted.value(value) : value))
  )
})

/** Builds the config's `layer`. What that reads counts for every step that uses it. */
const buildLayer = Effect.fnUntraced(function* (
  { config }: Settings,
  recorder: Reads.Recorder | undefined,
  scope: Scope.Scope
) {
  const notes = Reads.emptyNotes()
  if (config.layer === undefined) return { context: Context.empty(), notes }
  // The types of `build` have made sure that the caller provides what the layer needs.
  const building = Scope.provide(Layer.build(config.layer as Layer.Layer<never, unknown>), scope)
  const focus = {
    notes,
    isSkippable: true,
    isExact: false,
    isDeclaredFile: () => false,
    countsVariable: (name: string) => !isBase(name),
    listsVariable: () => true,
    mask: (text: string) => text
  }
  return {
    context: yield* recorder === undefined
      ? building
      : Effect.scoped(Effect.andThen(recorder.install, recorder.record(focus, building))),
    notes
  }
})

export const open = Effect.fnUntraced(function* (
  { places, settings }: StepGraph,
  mode: Mode
): Effect.fn.Return<Opened, Failure, FileSystem.FileSystem | Scope.Scope> {
  const { cache, config, file, outDir, platform, sourceFolders } = settings
  const { dryRun = false, environment = process.env, onEvent = () => {} } = mode
  const held = yield* heldLocks(mode)
  const locks = mode.readOnly ? held : `${held} ${lockId(outDir)}`.trim()
  const outer = yield* Effect.context<FileSystem.FileSystem | Scope.Scope>()
  const basics = yield* Layer.build(runLayer(settings, mode, held))
  const within = Effect.provideContext(Context.merge(outer, basics))

  const usersCode = [...settings.transforms, ...settings.steps].map(({ options }) => options)
  const bins =
    usersCode.length === 0
      ? []
      : upFrom(platform, platform.root).map((folder) => platform.native(join(folder, "node_modules/.bin")))
  const searchPath = [
    ...bins,
    ...(environment["PATH"] ?? "").split(process.platform === "win32" ? ";" : ":").filter(Boolean)
  ]
  const recorder =
    config[origin] === undefined || usersCode.length === 0
      ? undefined
      : yield* within(recorderOf(settings, searchPath, locks))
  const notLoose = [
    ...[outDir, cache.dir, ...sourceFolders].map(platform.label),
    ...[...places.values()].flatMap((own) => [...own.values()]),
    Ledger.fileName,
    ...(file === undefined ? [] : [file])
  ]
  const inputs = usersCode.flatMap((options) => (options.inputs?.length ? [options.inputs] : []))

  let opened: Cache | undefined
  const openCache = Effect.gen(function* () {
    const making = (yield* Effect.promise(() => import("../engine/cache/Cache.ts"))).make(cache)
    return (opened = yield* mode.environment === undefined
      ? making
      : Effect.provideService(making, ConfigProvider.ConfigProvider, ConfigProvider.fromEnvRecord(mode.environment)))
  })
  const session = Session.of({
    dryRun,
    environment,
    searchPath,
    recorder,
    startRecording:
      recorder === undefined ? Effect.void : yield* Effect.cached(Scope.provide(recorder.install, yield* Effect.scope)),
    emit: onEvent,
    concurrency: settings.concurrency,
    ownFolders: [outDir, cache.dir],
    heldLocks: locks,
    services: yield* Effect.cached(Effect.provideContext(buildLayer(settings, recorder, yield* Effect.scope), outer)),
    cache: yield* Effect.cached(within(openCache)),
    looseFiles: yield* within(LooseFiles.make({ except: notLoose.filter((path) => !path.startsWith("..")), inputs })),
    guard: yield* Uncaught.guard(usersCode.find(({ finish, run }) => (run ?? finish) !== undefined)?.name),
    supplies: new Map(),
    finished: new Map()
  })
  return {
    services: basics.pipe(Context.add(Session, session), Context.add(Held, locks)),
    finishCache: Effect.suspend(() => opened?.finish ?? Effect.succeed([]))
  }
})

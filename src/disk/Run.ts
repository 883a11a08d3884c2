/** What one build holds while it lasts: the outDir's lock, the state, and a private folder to work in. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import type { IoFailed, UnsafeOutDir } from "../report/Errors.ts"
import * as Digest from "./Digest.ts"
import { codeOf, plainMode } from "./Disk.ts"
import * as OutDir from "./OutDir.ts"
import { join, nameOf } from "./paths.ts"
import { namesIn, type Platform } from "./Platform.ts"
import * as State from "./State.ts"

export interface Options extends OutDir.Waiting {
  readonly platform: Platform
  /** A real path. */
  readonly outDir: string
  /** A read-only run takes no lock and changes nothing in the project. */
  readonly readOnly: boolean
  /** Trusts neither the state nor a cache. */
  readonly force: boolean
}

export class Run extends Context.Service<
  Run,
  Omit<Options, keyof OutDir.Waiting> & {
    /** The marker folder, where bxagents keeps what is its own. */
    readonly home: string
    /** False where another process may be building the same outDir. */
    readonly isExclusive: boolean
    readonly state: State.State
    /** Gives a new path in this run's own folder, which is removed when the run ends. */
    readonly scratch: Effect.Effect<string, IoFailed>
    /** Notes on the disk that a step starts. If this run is killed, the next one forgets all that it knew of that step. */
    readonly begin: (step: string) => Effect.Effect<void, IoFailed>
  }
>()("bxagents/disk/Run") {
  static readonly layer = (options: Options): Layer.Layer<Run, UnsafeOutDir | IoFailed, FileSystem.FileSystem> =>
    Layer.effect(Run, open(options))
}

const stateFile = "state"
const runPrefix = "run-"

/** Other users can list the notes of begun steps, but not reach a file that is on its way from a private folder. */
const runFolderMode = 0o744

/** Without a lock, another run's folder may be in use, unless it is as old as this. */
const abandonedAfterMs = 86_400_000

const begunName = (step: string) => `begun-${Digest.hex(step).slice(0, 24)}`

const startOf = (runFolder: string) => Number.parseInt(nameOf(runFolder).slice(runPrefix.length), 10)

const runFolders = (platform: Platform, home: string) =>
  Effect.map(namesIn(platform, home), (names) =>
    names.filter((name) => name.startsWith(runPrefix)).map((name) => join(home, name))
  )

const open = Effect.fnUntraced(function* ({ force, outDir, platform, readOnly, ...waiting }: Options) {
  const { disk } = platform
  const fs = yield* FileSystem.FileSystem
  const home = join(outDir, OutDir.marker)

  const isExclusive = readOnly
    ? yield* Effect.as(OutDir.checkOwner(platform, outDir), false)
    : yield* OutDir.acquire(platform, outDir, waiting)
  const stored = yield* Effect.orElseSucceed(platform.readFile(join(home, stateFile)), () => undefined)
  const state = State.decode(stored, platform.umask)
  const others = yield* runFolders(platform, home)
  const begun = (yield* Effect.forEach(others, (folder) => namesIn(platform, folder))).flat()
  if (begun.length > 0) state.retain((owner) => !begun.includes(begunName(owner)))

  // The name is new each time, since a command from a killed run may still be writing to that run's folder.
  const start = yield* Clock.currentTimeMillis
  const ownFolder = join(home, `${runPrefix}${start}-${Math.random().toString(36).slice(2, 8)}`)
  const temporaryFolder = fs.makeTempDirectory({ prefix: "bxagents-" }).pipe(
    Effect.mapError((error) => platform.describe(outDir, "stage", codeOf(error))),
    Effect.flatMap(disk.realPath)
  )
  let runFolder: string | undefined
  const makeRunFolder = yield* Effect.cached(
    (readOnly ? temporaryFolder : Effect.as(disk.makeFolders([ownFolder], { mode: runFolderMode }), ownFolder)).pipe(
      Effect.map((folder) => (runFolder = folder)),
      Effect.uninterruptible
    )
  )
  let scratchCount = 0
  const scratch = Effect.map(makeRunFolder, (folder) => join(folder, String(scratchCount++)))
  const begin = (step: string) =>
    readOnly
      ? Effect.void
      : Effect.flatMap(makeRunFolder, (folder) =>
          disk.append({ path: join(folder, begunName(step)), content: [], mode: plainMode })
        )

  const save = Effect.gen(function* () {
    const content = yield* state.encode
    if (content === undefined) return
    const [draft, path] = [yield* scratch, join(home, stateFile)]
    yield* disk.create([{ path: draft, content, mode: plainMode }])
    // Renaming over a file makes ext4 flush the new one first. The state is disposable, so a moment without is safe.
    yield* disk.remove(path)
    yield* disk.rename(draft, path)
  })
  const abandoned = others.filter((folder) => isExclusive || (!readOnly && start - startOf(folder) > abandonedAfterMs))
  const removeRunFolders = Effect.suspend(() =>
    Effect.forEach([...abandoned, ...(runFolder === undefined ? [] : [runFolder])], (folder) =>
      Effect.ignore(disk.remove(folder))
    )
  )
  // The run folders go only once the old state has: until then, they tell what in it no longer holds.
  yield* Effect.addFinalizer(() =>
    Effect.ignore(
      Effect.andThen(
        readOnly ? Effect.void : Effect.catch(save, () => disk.remove(join(home, stateFile))),
        removeRunFolders
      )
    )
  )

  return Run.of({ platform, outDir, home, readOnly, force, isExclusive, state, scratch, begin })
})

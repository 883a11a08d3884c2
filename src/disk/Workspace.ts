/** One run's hold on a project's outDir: the lock, the state, and private folders to work in. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import type * as Scope from "effect/Scope"
import type { IoFailed, UnsafeOutDir } from "../report/Errors.ts"
import * as Contents from "./Contents.ts"
import * as Digest from "./Digest.ts"
import * as OutDir from "./OutDir.ts"
import { join } from "./paths.ts"
import type { Platform } from "./Platform.ts"
import * as State from "./State.ts"

export class Workspace extends Context.Service<
  Workspace,
  {
    readonly platform: Platform
    /** A real path. */
    readonly outDir: string
    /** The marker folder, where bxagents keeps what is its own. */
    readonly home: string
    /** A read-only run takes no lock and changes nothing in the project. */
    readonly readOnly: boolean
    readonly distrustsState: boolean
    readonly state: State.State
    readonly contents: Contents.Contents
    /** A new path in this run's own folder, which is removed when the run ends. */
    readonly scratch: Effect.Effect<string, IoFailed>
    /** Notes on the disk that a step starts. If this run is killed, the next one forgets all that it knew of that step. */
    readonly begin: (step: string) => Effect.Effect<void, IoFailed>
  }
>()("bxagents/disk/Workspace") {}

export interface Options {
  readonly outDir: string
  readonly readOnly: boolean
  readonly distrustsState: boolean
  readonly onWait: () => void
}

const stateFile = "state"
const runPrefix = "run-"

const begunName = (step: string) => `begun-${Digest.hex(step).slice(0, 24)}`

const namesIn = ({ disk }: Platform, folder: string) => Effect.orElseSucceed(disk.list(folder), (): Array<string> => [])

const runFolders = (platform: Platform, home: string) =>
  Effect.map(namesIn(platform, home), (names) =>
    names.filter((name) => name.startsWith(runPrefix)).map((name) => join(home, name))
  )

export const open = Effect.fnUntraced(function* (
  platform: Platform,
  { distrustsState, onWait, outDir, readOnly }: Options
): Effect.fn.Return<Workspace["Service"], UnsafeOutDir | IoFailed, FileSystem.FileSystem | Scope.Scope> {
  const { disk } = platform
  const fs = yield* FileSystem.FileSystem
  const home = join(outDir, OutDir.marker)

  if (!readOnly) yield* platform.lock(outDir, onWait)
  yield* OutDir.checkOwner(platform, outDir)
  for (const folder of readOnly ? [] : [outDir, home]) yield* OutDir.ensureFolder(platform, folder)
  const state = State.decode(yield* Effect.orElseSucceed(platform.readFile(join(home, stateFile)), () => undefined))
  const begun = (yield* Effect.forEach(yield* runFolders(platform, home), (folder) => namesIn(platform, folder))).flat()
  if (begun.length > 0) state.retain((owner) => !begun.includes(begunName(owner)))

  // The name is new each time, since a command from a killed run may still be writing to that run's folder.
  const ownFolder = join(home, `${runPrefix}${Date.now().toString(36)}${Math.random().toString(36).slice(2, 8)}`)
  let runFolder: string | undefined
  const makeRunFolder = yield* Effect.cached(
    (readOnly
      ? Effect.flatMap(platform.attempt(outDir, "stage", fs.makeTempDirectory({ prefix: "bxagents-" })), disk.realPath)
      : Effect.as(disk.makeFolders([ownFolder]), ownFolder)
    ).pipe(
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
          disk.create([{ path: join(folder, begunName(step)), content: [], executable: false }])
        )

  const save = Effect.gen(function* () {
    const content = yield* state.encode
    if (content === undefined) return
    const [draft, path] = [yield* scratch, join(home, stateFile)]
    yield* disk.create([{ path: draft, content, executable: false }])
    // Renaming over a file makes ext4 flush the new one first. The state is disposable, so a moment without is safe.
    yield* disk.remove(path)
    yield* disk.rename(draft, path)
  })
  const removeRunFolders = Effect.gen(function* () {
    if (readOnly) return yield* runFolder === undefined ? Effect.void : disk.remove(runFolder)
    for (const folder of yield* runFolders(platform, home)) yield* Effect.ignore(disk.remove(folder))
  })
  // The run folders go only once the old state has: until then, they tell what in it no longer holds.
  yield* Effect.addFinalizer(() =>
    Effect.ignore(
      Effect.andThen(
        readOnly ? Effect.void : Effect.catch(save, () => disk.remove(join(home, stateFile))),
        removeRunFolders
      )
    )
  )

  return { platform, outDir, home, readOnly, distrustsState, state, contents: Contents.make(platform), scratch, begin }
})

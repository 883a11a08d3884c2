/** The disk, the lock and path arithmetic for one project, on whichever `FileSystem` is provided. */
import { randomUUID } from "node:crypto"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Path from "effect/Path"
import * as Schedule from "effect/Schedule"
import { IoFailed } from "../report/Errors.ts"
import * as Disk from "./Disk.ts"
import * as Lock from "./Lock.ts"
import * as NodeDisk from "./NodeDisk.ts"
import * as NodeLock from "./NodeLock.ts"
import { ancestry, join, nameOf, parentOf } from "./paths.ts"
import { isLocked, type Stamp, unlocked } from "./Stamp.ts"

/** Direct disk calls and a lock across processes. They apply only while `fileSystem` is the one in use. */
export class Tuning extends Context.Service<
  Tuning,
  { readonly fileSystem: FileSystem.FileSystem; readonly disk: typeof NodeDisk.make }
>()("bxagents/disk/Tuning") {
  /** Says that the `FileSystem` it is built with is the real disk. */
  static readonly layer: Layer.Layer<Tuning, never, FileSystem.FileSystem> = Layer.effect(
    Tuning,
    FileSystem.FileSystem.useSync((fileSystem) => ({ fileSystem, disk: NodeDisk.make }))
  )
}

/**
 * Whether `fs` is Effect's own `NodeFileSystem` with no method replaced. Every instance of that shares the functions that
 * call the system, and `FileSystem.make` derives the others from them.
 */
const isNodeFileSystem = Effect.fnUntraced(function* (fs: FileSystem.FileSystem) {
  const { layer } = yield* Effect.promise(() => import("@effect/platform-node/NodeFileSystem"))
  const [one, other] = yield* Effect.replicateEffect(Effect.provide(FileSystem.FileSystem, Layer.fresh(layer)), 2)
  const own = (Object.keys(one!) as Array<keyof FileSystem.FileSystem>).filter((key) => one![key] === other![key])
  return own.includes("readFile") && own.every((key) => fs[key] === one![key])
})

const directDiskFor = Effect.fnUntraced(function* (fs: FileSystem.FileSystem) {
  const tuning = Option.getOrUndefined(yield* Effect.serviceOption(Tuning))
  if (tuning?.fileSystem === fs) return tuning.disk
  return (yield* isNodeFileSystem(fs)) ? NodeDisk.make : undefined
})

export interface Platform {
  /** A real path. */
  readonly root: string
  /** The nearest folder at or above the root with a `.git`, else the root. */
  readonly workspace: Effect.Effect<string>
  readonly disk: Disk.Disk
  /** A disk that never waits for the event loop, where there is one. */
  readonly blockingDisk: Disk.Disk | undefined
  readonly lock: Lock.Lock
  readonly umask: number
  /** An absolute path, from parts that may be relative to the root. */
  readonly resolve: (...parts: ReadonlyArray<string>) => string
  /** A path as reports give it: relative to the root. */
  readonly label: (path: string) => string
  /** A path as the system spells it, for users' code. */
  readonly native: (path: string) => string
  readonly describe: Disk.Describe
  readonly stat: (path: string) => Effect.Effect<Stamp | undefined, IoFailed>
  /** The real path that `path` has, or would have once it is made. */
  readonly locate: (path: string) => Effect.Effect<string, IoFailed>
  /** The stamp of what `path` leads to, through any links. */
  readonly statTarget: (path: string) => Effect.Effect<Stamp | undefined, IoFailed>
  /** A small file's bytes, or `undefined` where there is no file. A link is followed. */
  readonly readFile: (path: string) => Effect.Effect<Buffer | undefined, IoFailed>
}

/** Windows refuses to move or remove a file while a virus scanner or an indexer has it open. */
const outwaitScanners = <A>(effect: Effect.Effect<A, IoFailed>): Effect.Effect<A, IoFailed> =>
  Effect.catchIf(effect, isRefusal, () =>
    Effect.retry(effect, { while: isRefusal, times: 6, schedule: Schedule.exponential("10 millis") })
  )

const isRefusal = ({ code }: IoFailed): boolean => code === "EPERM" || code === "EACCES" || code === "EBUSY"

/** A read-only folder cannot be emptied, and a step that copies one makes one. Links are not followed. */
const unlockAll = Effect.fnUntraced(function* (disk: Disk.Disk, path: string): Effect.fn.Return<void, IoFailed> {
  const [stamp] = yield* disk.stat([path])
  if (Disk.isFailure(stamp) || stamp?.kind !== "folder") return
  if (isLocked(stamp)) yield* disk.setMode(path, unlocked(stamp))
  for (const name of yield* disk.list(path)) yield* unlockAll(disk, join(path, name))
})

export const make = Effect.fnUntraced(function* (
  givenRoot: string
): Effect.fn.Return<Platform, IoFailed, FileSystem.FileSystem | Path.Path> {
  const fs = yield* FileSystem.FileSystem
  const path = yield* Path.Path
  const direct = yield* directDiskFor(fs)
  const slashed = (text: string) => (path.sep === "/" ? text : text.replaceAll(path.sep, "/"))

  let root = slashed(path.resolve(givenRoot))
  const resolve = (...parts: ReadonlyArray<string>) => slashed(path.resolve(root, ...parts))
  const label = (absolute: string) => slashed(path.relative(root, absolute)) || "."
  const describe: Disk.Describe = (file, operation, code) => new IoFailed({ file: label(file), operation, code })

  const derived = Disk.fromFileSystem(fs, describe)
  const raw = direct?.(derived, describe) ?? derived

  /** The copy gets its name last, so that nobody sees it half written. */
  const moveAcrossDisks = Effect.fnUntraced(function* (from: string, to: string) {
    const draft = join(parentOf(to), `.bxagents-${randomUUID()}`)
    yield* Effect.mapError(fs.copy(from, draft), (error) => describe(to, "write", Disk.codeOf(error))).pipe(
      Effect.andThen(raw.rename(draft, to)),
      Effect.onError(() => Effect.ignore(raw.remove(draft)))
    )
    yield* raw.remove(from)
  })
  const disk: Disk.Disk = {
    ...raw,
    realPath: (link) => Effect.map(raw.realPath(link), slashed),
    rename: (from, to) =>
      Effect.catchIf(
        outwaitScanners(raw.rename(from, to)),
        ({ code }) => code === "EXDEV",
        () => moveAcrossDisks(from, to)
      ),
    remove: (entry) =>
      outwaitScanners(
        Effect.catchIf(raw.remove(entry), isRefusal, () => Effect.andThen(unlockAll(raw, entry), raw.remove(entry)))
      )
  }

  const only = <A>(batch: Effect.Effect<Array<A | IoFailed>>) =>
    Effect.flatMap(batch, ([result]) => (Disk.isFailure(result) ? Effect.fail(result) : Effect.succeed(result)))
  const stat = (entry: string) => only(disk.stat([entry]))

  const locate = Effect.fnUntraced(function* (entry: string): Effect.fn.Return<string, IoFailed> {
    const parent = resolve(entry, "..")
    if (parent === entry) return yield* disk.realPath(entry)
    const belowParent = () => Effect.map(locate(parent), (real) => join(real, nameOf(entry)))
    // An absent entry is the common case here, and a failure costs far more than a look.
    const [stamp] = yield* disk.stat([entry])
    if (stamp === undefined) return yield* belowParent()
    const whereItLeads = () =>
      Effect.flatMap(Effect.all([locate(parent), disk.readLink(entry)]), (parts) => locate(resolve(...parts)))
    return yield* Effect.catchIf(
      disk.realPath(entry),
      ({ code }) => Disk.meansAbsent(code),
      Disk.isFailure(stamp) || stamp.kind !== "link" ? belowParent : whereItLeads
    )
  })

  const statTarget = (entry: string) =>
    Effect.flatMap(stat(entry), (stamp) =>
      stamp?.kind === "link" ? Effect.flatMap(locate(entry), stat) : Effect.succeed(stamp)
    )

  const readFile = Effect.fnUntraced(function* (file: string) {
    const stamp = yield* statTarget(file)
    if (stamp?.kind !== "file") return undefined
    const files = [{ path: file, size: stamp.size }]
    return yield* only(disk.read(files, ({ buffer, byteOffset, length }) => Buffer.from(buffer, byteOffset, length)))
  })

  root = yield* locate(root)
  let workspace: string | undefined
  const findWorkspace = Effect.gen(function* () {
    const folders = upFrom({ resolve }, root)
    const stamps = yield* disk.stat(folders.map((folder) => join(folder, ".git")))
    return (workspace = folders.find((_, at) => stamps[at] !== undefined && !Disk.isFailure(stamps[at])) ?? root)
  })
  return {
    root,
    workspace: Effect.suspend(() => (workspace === undefined ? findWorkspace : Effect.succeed(workspace))),
    disk,
    blockingDisk: direct && NodeDisk.blocking(disk, describe),
    lock: direct === undefined ? Lock.withinProcess : NodeLock.lock,
    umask: process.umask(),
    resolve,
    label,
    native: (absolute) => (path.sep === "/" ? absolute : path.resolve(absolute)),
    describe,
    stat,
    statTarget,
    locate,
    readFile
  }
})

/** `folder`, then each folder above it. */
export const upFrom = ({ resolve }: Pick<Platform, "resolve">, folder: string): Array<string> =>
  ancestry(folder, (inner) => resolve(inner, ".."))

/** The names in a folder; none where it is absent or cannot be listed. */
export const namesIn = ({ disk }: Platform, folder: string): Effect.Effect<Array<string>> =>
  Effect.orElseSucceed(disk.list(folder), () => [])

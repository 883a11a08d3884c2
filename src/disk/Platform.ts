/** The disk, the lock and path arithmetic for one project, on whichever `FileSystem` is provided. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as Path from "effect/Path"
import type { PlatformError } from "effect/PlatformError"
import * as Schedule from "effect/Schedule"
import { IoFailed } from "../report/Errors.ts"
import * as Disk from "./Disk.ts"
import * as Lock from "./Lock.ts"
import { ancestry, join, nameOf } from "./paths.ts"
import { isLocked, type Stamp } from "./Stamp.ts"

/** Faster operations and a lock across processes. They apply only while `fileSystem` is the one in use. */
export class Tuning extends Context.Service<
  Tuning,
  {
    readonly fileSystem: FileSystem.FileSystem
    readonly disk: (derived: Disk.Disk, describe: Disk.Describe) => Disk.Disk
    readonly lock: (describe: Disk.Describe) => Lock.Lock
  }
>()("bxagents/disk/Tuning") {}

export interface Platform {
  /** A real path. */
  readonly root: string
  readonly disk: Disk.Disk
  readonly lock: Lock.Lock
  /** An absolute path, from parts that may be relative to the root. */
  readonly resolve: (...parts: ReadonlyArray<string>) => string
  /** A path as reports give it: relative to the root. */
  readonly label: (path: string) => string
  /** A path as the system spells it, for users' code. */
  readonly native: (path: string) => string
  readonly describe: Disk.Describe
  /** For direct uses of `FileSystem`. */
  readonly attempt: <A, R>(
    path: string,
    operation: string,
    effect: Effect.Effect<A, PlatformError, R>
  ) => Effect.Effect<A, IoFailed, R>
  readonly stat: (path: string) => Effect.Effect<Stamp | undefined, IoFailed>
  /** The real path that `path` has, or would have once it is made. */
  readonly locate: (path: string) => Effect.Effect<string, IoFailed>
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
  if (isLocked(stamp)) yield* disk.unlock(path, stamp.mode)
  for (const name of yield* disk.list(path)) yield* unlockAll(disk, join(path, name))
})

export const make = Effect.fnUntraced(function* (
  givenRoot: string
): Effect.fn.Return<Platform, IoFailed, FileSystem.FileSystem | Path.Path> {
  const fs = yield* FileSystem.FileSystem
  const path = yield* Path.Path
  const tuning = Option.getOrUndefined(
    Option.filter(yield* Effect.serviceOption(Tuning), ({ fileSystem }) => fileSystem === fs)
  )
  const slashed = (text: string) => (path.sep === "/" ? text : text.replaceAll(path.sep, "/"))

  let root = slashed(path.resolve(givenRoot))
  const resolve = (...parts: ReadonlyArray<string>) => slashed(path.resolve(root, ...parts))
  const label = (absolute: string) => slashed(path.relative(root, absolute)) || "."
  const describe: Disk.Describe = (file, operation, code) => new IoFailed({ file: label(file), operation, code })

  const derived = Disk.fromFileSystem(fs, describe)
  const raw = tuning?.disk(derived, describe) ?? derived
  const disk: Disk.Disk = {
    ...raw,
    realPath: (link) => Effect.map(raw.realPath(link), slashed),
    rename: (from, to) => outwaitScanners(raw.rename(from, to)),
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
    return yield* Effect.catchIf(disk.realPath(entry), ({ code }) => Disk.meansAbsent(code), belowParent)
  })

  const readFile = Effect.fnUntraced(function* (file: string) {
    let stamp = yield* stat(file)
    if (stamp?.kind === "link") stamp = yield* stat(yield* locate(file))
    if (stamp?.kind !== "file") return undefined
    const files = [{ path: file, size: stamp.size }]
    return yield* only(disk.read(files, ({ buffer, byteOffset, length }) => Buffer.from(buffer, byteOffset, length)))
  })

  root = yield* locate(root)
  return {
    root,
    disk,
    lock: tuning?.lock(describe) ?? Lock.withinProcess,
    resolve,
    label,
    native: (absolute) => path.resolve(absolute),
    describe,
    attempt: (file, operation, effect) =>
      Effect.mapError(effect, (error) => describe(file, operation, Disk.codeOf(error))),
    stat,
    locate,
    readFile
  }
})

/** The root, then each folder above it. */
export const upFromRoot = ({ resolve, root }: Platform): Array<string> =>
  ancestry(root, (folder) => resolve(folder, ".."))

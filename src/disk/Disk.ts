/**
 * The narrow seam between the rules and the disk: batch operations on absolute paths. `fromFileSystem` derives it from
 * any Effect `FileSystem`; `NodeDisk` replaces the busy operations with direct calls.
 */
import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import type { PlatformError } from "effect/PlatformError"
import * as Predicate from "effect/Predicate"
import * as Stream from "effect/Stream"
import type { IoFailed } from "../report/Errors.ts"
import * as Digest from "./Digest.ts"
import { allPaths, type Rows, type Stamp } from "./Stamp.ts"

export interface Sized {
  readonly path: string
  readonly size: number
}

export interface NewFile {
  readonly path: string
  readonly content: Uint8Array | ReadonlyArray<Uint8Array>
  /** The umask takes its bits from this, as for any new file. */
  readonly mode: number
}

export interface FolderOptions {
  /** None of them is there, and each one's parent is there or comes before it. Knowing that saves time. */
  readonly areNew?: boolean
  readonly mode?: number
}

export interface Disk {
  /** Without following links. An entry that is not there is `undefined`. */
  readonly stat: (paths: ReadonlyArray<string>) => Effect.Effect<Array<Stamp | IoFailed | undefined>>
  /** The paths, relative to `folder`, whose rows do not prove them unchanged. */
  readonly unproven: (folder: string, rows: Rows) => Effect.Effect<ReadonlyArray<string>>
  readonly list: (folder: string) => Effect.Effect<Array<string>, IoFailed>
  /** As the system spells it. */
  readonly realPath: (path: string) => Effect.Effect<string, IoFailed>
  readonly readLink: (path: string) => Effect.Effect<string, IoFailed>
  /** Hands each file's bytes to `use` as they are read, so that a batch need not fit in memory. */
  readonly read: <F extends Sized, A>(
    files: ReadonlyArray<F>,
    use: (content: Uint8Array, file: F) => A
  ) => Effect.Effect<Array<A | IoFailed>>
  /** Fewer bytes come back where the file ends early. */
  readonly readPart: (path: string, offset: number, length: number) => Effect.Effect<Buffer, IoFailed>
  /** For a file of any size, in constant memory. */
  readonly digest: (path: string) => Effect.Effect<Digest.Digest, IoFailed>
  /** With their parents. */
  readonly makeFolders: (paths: ReadonlyArray<string>, options?: FolderOptions) => Effect.Effect<void, IoFailed>
  /** Never overwrites. */
  readonly create: (files: ReadonlyArray<NewFile>) => Effect.Effect<void, IoFailed>
  /** Makes the file where there is none. */
  readonly append: (file: NewFile) => Effect.Effect<void, IoFailed>
  /** For a file of any size, in constant memory. */
  readonly copy: (from: string, to: string, mode: number) => Effect.Effect<void, IoFailed>
  readonly rename: (from: string, to: string) => Effect.Effect<void, IoFailed>
  readonly setMode: (path: string, mode: number) => Effect.Effect<void, IoFailed>
  readonly setTime: (path: string, epochMs: number) => Effect.Effect<void, IoFailed>
  /** Gives `false`, and leaves it, if the folder holds anything. */
  readonly removeEmptyFolder: (path: string) => Effect.Effect<boolean>
  /** With all that it holds, never through a link. An absent entry is no failure. */
  readonly remove: (path: string) => Effect.Effect<void, IoFailed>
}

export type Describe = (path: string, operation: string, code: string) => IoFailed

export const plainMode: number = 0o666

export const meansAbsent = (code: string): boolean => code === "ENOENT" || code === "ENOTDIR"

export const isFailure = (result: unknown): result is IoFailed => result instanceof Error

const codes: Readonly<Record<string, string>> = {
  NotFound: "ENOENT",
  PermissionDenied: "EACCES",
  AlreadyExists: "EEXIST",
  Busy: "EBUSY",
  DirectoryNotEmpty: "ENOTEMPTY"
}

/** The system's code in what one of Node's functions threw. */
export const errnoOf = (thrown: unknown, otherwise: string = "EIO"): string =>
  Predicate.hasProperty(thrown, "code") && Predicate.isString(thrown.code) ? thrown.code : otherwise

export const codeOf = ({ reason }: PlatformError): string => errnoOf(reason.cause, codes[reason._tag])

const kinds: Partial<Record<FileSystem.File.Type, Stamp["kind"]>> = {
  File: "file",
  Directory: "folder",
  SymbolicLink: "link"
}

/** `File.Info` has no ctime, so these stamps never settle and every build compares content. */
const stampOf = (info: FileSystem.File.Info): Stamp => ({
  kind: kinds[info.type] ?? "special",
  size: Number(info.size),
  mode: info.mode,
  ino: Number(Option.getOrElse(info.ino, () => 0)),
  nlink: Number(Option.getOrElse(info.nlink, () => 1)),
  mtimeMs: Option.getOrUndefined(info.mtime)?.getTime() ?? 0,
  ctimeMs: 0,
  settled: false
})

const concurrency = 16
const chunkSize = 2 ** 20

export const fromFileSystem = (fs: FileSystem.FileSystem, describe: Describe): Disk => {
  const attempt = <A>(path: string, operation: string, effect: Effect.Effect<A, PlatformError>) =>
    Effect.mapError(effect, (error) => describe(path, operation, codeOf(error)))
  // A write that is interrupted goes on in the background, and could land after its folder has been removed.
  const write = ({ content, mode, path }: NewFile, flag: "wx" | "a") =>
    Effect.uninterruptible(
      attempt(
        path,
        "write",
        fs.writeFile(path, content instanceof Uint8Array ? content : Buffer.concat(content), { flag, mode })
      )
    )

  return {
    stat: (paths) =>
      Effect.forEach(
        paths,
        (path) =>
          Effect.match(attempt(path, "inspect", fs.lstat(path)), {
            onSuccess: stampOf,
            onFailure: (error) => (meansAbsent(error.code) ? undefined : error)
          }),
        { concurrency }
      ),
    unproven: (_folder, rows) => Effect.succeed(allPaths(rows)),
    list: (folder) => attempt(folder, "list", fs.readDirectory(folder)),
    realPath: (path) => attempt(path, "resolve", fs.realPath(path)),
    readLink: (path) => attempt(path, "resolve", fs.readLink(path)),
    readPart: (path, offset, length) =>
      attempt(
        path,
        "read",
        Effect.map(Stream.runCollect(fs.stream(path, { offset, bytesToRead: length })), Buffer.concat)
      ),
    read: (files, use) =>
      Effect.forEach(
        files,
        (file) =>
          Effect.match(attempt(file.path, "read", fs.readFile(file.path)), {
            onSuccess: (content) => use(content, file),
            onFailure: (error) => error
          }),
        { concurrency }
      ),
    digest: (path) => attempt(path, "read", Digest.ofStream(fs.stream(path, { chunkSize }))),
    makeFolders: (paths, { mode = 0o777 } = {}) =>
      Effect.forEach(paths, (path) => attempt(path, "create", fs.makeDirectory(path, { recursive: true, mode })), {
        discard: true
      }),
    create: (files) => Effect.forEach(files, (file) => write(file, "wx"), { concurrency, discard: true }),
    append: (file) => write(file, "a"),
    copy: (from, to, wanted) =>
      Effect.gen(function* () {
        // copyFile carries the source's whole mode over; an empty file first shows what the umask makes of ours.
        yield* fs.writeFile(to, new Uint8Array(), { flag: "wx", mode: wanted })
        const { mode } = yield* fs.stat(to)
        yield* fs.copyFile(from, to)
        yield* fs.chmod(to, mode & 0o777)
      }).pipe((copying) => attempt(from, "copy", copying)),
    rename: (from, to) => attempt(to, "replace", fs.rename(from, to)),
    setMode: (path, mode) => attempt(path, "set the mode of", fs.chmod(path, mode)),
    setTime: (path, epochMs) => attempt(path, "touch", fs.utimes(path, new Date(epochMs), new Date(epochMs))),
    removeEmptyFolder: (path) => Effect.isSuccess(fs.remove(path)),
    remove: (path) => attempt(path, "remove", fs.remove(path, { recursive: true, force: true }))
  }
}

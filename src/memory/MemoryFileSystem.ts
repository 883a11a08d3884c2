/** Effect's `FileSystem` on a memfs volume. */
import { posix } from "node:path"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Queue from "effect/Queue"
import * as Stream from "effect/Stream"
import type { Volume } from "memfs"
import { attempt, infoOf, typeOf } from "./calls.ts"
import * as MemoryFile from "./MemoryFile.ts"

const refusal = (code: string) => Object.assign(new Error(code), { code })

/** memfs would let any entry replace any other, move a folder into itself, and move a link's target instead of the link. */
const rename = (volume: Volume, from: string, to: string): void => {
  const [source, target] = [volume.lstatSync(from), volume.lstatSync(to, { throwIfNoEntry: false })]
  if (posix.resolve(from) === posix.resolve(to)) return
  if (source.isDirectory() && posix.resolve(to).startsWith(`${posix.resolve(from)}/`)) throw refusal("EINVAL")
  if (target !== undefined && source.isDirectory() !== target.isDirectory())
    throw refusal(source.isDirectory() ? "ENOTDIR" : "EISDIR")
  if (target?.isDirectory() === true) volume.rmdirSync(to)
  else if (target !== undefined) volume.unlinkSync(to)
  if (!source.isSymbolicLink()) return volume.renameSync(from, to)
  volume.symlinkSync(volume.readlinkSync(from), to)
  volume.unlinkSync(from)
}

export const make = (volume: Volume): FileSystem.FileSystem => {
  // memfs has no umask of its own.
  const umask = process.umask()
  const remove: FileSystem.FileSystem["remove"] = (path, { force = false, recursive = false } = {}) =>
    attempt("remove", path, () => {
      const stats = volume.lstatSync(path, { throwIfNoEntry: false })
      // memfs would follow a link to find out what it is removing, and refuse even an empty folder.
      if (stats?.isSymbolicLink() === true) volume.unlinkSync(path)
      else if (stats?.isDirectory() === true && !recursive) volume.rmdirSync(path)
      else volume.rmSync(path, { recursive, force })
    })
  const writeFile: FileSystem.FileSystem["writeFile"] = (path, data, { flag = "w", mode = 0o666 } = {}) =>
    attempt("writeFile", path, () => volume.writeFileSync(path, data, { flag, mode: mode & ~umask }))
  const makeTempDirectory: FileSystem.FileSystem["makeTempDirectory"] = ({ directory = "/tmp", prefix = "" } = {}) =>
    attempt("makeTempDirectory", directory, () => String(volume.mkdtempSync(`${directory}/${prefix}`)))
  const makeTempFile: FileSystem.FileSystem["makeTempFile"] = (options) =>
    makeTempDirectory(options).pipe(
      Effect.map((folder) => `${folder}/file${options?.suffix ?? ""}`),
      Effect.tap((file) => writeFile(file, new Uint8Array()))
    )
  const discard = (folder: string) => Effect.orDie(remove(folder, { recursive: true, force: true }))
  const names = (path: string, recursive = false) => volume.readdirSync(path, { recursive }).map(String)

  return FileSystem.make({
    access: (path, { readable, writable } = {}) =>
      attempt("access", path, () => volume.accessSync(path, (readable ? 4 : 0) | (writable ? 2 : 0))),
    copy: (from, to, { overwrite = false, preserveTimestamps = false } = {}) =>
      attempt("copy", from, () => volume.cpSync(from, to, { recursive: true, force: overwrite, preserveTimestamps })),
    copyFile: (from, to) => attempt("copyFile", from, () => volume.copyFileSync(from, to)),
    chmod: (path, mode) => attempt("chmod", path, () => volume.chmodSync(path, mode)),
    chown: (path, uid, gid) => attempt("chown", path, () => volume.chownSync(path, uid, gid)),
    link: (from, to) => attempt("link", from, () => volume.linkSync(from, to)),
    lstat: (path) => attempt("lstat", path, () => infoOf(volume.lstatSync(path))),
    stat: (path) => attempt("stat", path, () => infoOf(volume.statSync(path))),
    makeDirectory: (path, { mode = 0o777, recursive = false } = {}) =>
      attempt("makeDirectory", path, () => void volume.mkdirSync(path, { recursive, mode: mode & ~umask })),
    makeTempDirectory,
    makeTempDirectoryScoped: (options) => Effect.acquireRelease(makeTempDirectory(options), discard),
    makeTempFile,
    makeTempFileScoped: (options) =>
      Effect.acquireRelease(makeTempFile(options), (file) => discard(posix.dirname(file))),
    open: (path, { flag = "r", mode = 0o666 } = {}) =>
      Effect.acquireRelease(
        attempt("open", path, () => volume.openSync(path, flag, mode & ~umask)),
        (descriptor) => Effect.sync(() => volume.closeSync(descriptor))
      ).pipe(Effect.map((descriptor) => MemoryFile.make(volume, descriptor, flag.startsWith("a")))),
    readDirectory: (path, options) => attempt("readDirectory", path, () => names(path, options?.recursive)),
    readDirectoryEntries: (path) =>
      attempt("readDirectoryEntries", path, () =>
        names(path).map((name) => ({ name, type: typeOf(volume.lstatSync(posix.join(path, name))) }))
      ),
    readFile: (path) => attempt("readFile", path, () => volume.readFileSync(path) as Buffer),
    readLink: (path) => attempt("readLink", path, () => String(volume.readlinkSync(path))),
    realPath: (path) => attempt("realPath", path, () => String(volume.realpathSync(path))),
    remove,
    rename: (from, to) => attempt("rename", from, () => rename(volume, from, to)),
    symlink: (target, path) => attempt("symlink", path, () => volume.symlinkSync(target, path)),
    truncate: (path, length) => attempt("truncate", path, () => volume.truncateSync(path, length)),
    utimes: (path, atime, mtime) => attempt("utimes", path, () => volume.utimesSync(path, atime, mtime)),
    watch: (path, { onReady, recursive = false } = {}) =>
      Stream.callback((queue) => {
        const hear = (event: string, name: string) => {
          const appeared = volume.existsSync(posix.join(path, name)) ? "Create" : "Remove"
          Queue.offerUnsafe(queue, { _tag: event === "change" ? "Update" : appeared, path: name })
        }
        return Effect.acquireRelease(
          attempt("watch", path, () => volume.watch(path, { recursive }, hear)),
          (watcher) => Effect.sync(() => watcher.close())
        ).pipe(Effect.tap(() => Effect.sync(() => onReady?.())))
      }),
    writeFile
  })
}

/** The busy operations of `Disk` as direct calls. They are several times faster than the thread pool, and know ctimes. */
import * as fs from "node:fs"
import { createHash } from "node:crypto"
import * as Effect from "effect/Effect"
import { type Describe, type Disk, errnoOf, isFailure, meansAbsent, type NewFile, type Sized } from "./Disk.ts"
import { paced, pacedTimes } from "./paced.ts"
import * as Stamp from "./Stamp.ts"
import type { IoFailed } from "../report/Errors.ts"
import { orAbsent, tryLstat } from "./tryLstat.ts"

const { O_NONBLOCK = 0, O_RDONLY, S_IFDIR, S_IFLNK, S_IFMT, S_IFREG } = fs.constants

// Taken now, since `node:fs` is wrapped while a step's reads are recorded, and ours are not the step's.
const { chmodSync, closeSync, copyFileSync, lstatSync, mkdirSync, openSync, readdirSync, readFileSync } = fs
const { readlinkSync, readSync, realpathSync, renameSync, rmdirSync, unlinkSync, utimesSync, writeSync } = fs

const kinds: Readonly<Record<number, Stamp.Stamp["kind"]>> = {
  [S_IFREG]: "file",
  [S_IFDIR]: "folder",
  [S_IFLNK]: "link"
}

/** `now` must be from before the call, since a stamp settles only if its tick was over by then. */
const lstat = (path: string, now: number): Stamp.Stamp | undefined => {
  const stats = lstatSync(path, orAbsent)
  if (stats === undefined) return undefined
  const { ctimeMs, ino, mode, mtimeMs, nlink, size } = stats
  const kind = kinds[mode & S_IFMT] ?? "special"
  // Node gives all of these as boxed doubles. Made whole, they take less memory in a tree.
  return {
    kind,
    size: Math.floor(size),
    mode: mode | 0,
    ino: Math.floor(ino),
    nlink: nlink | 0,
    mtimeMs,
    ctimeMs,
    settled: Stamp.hasSettled(ctimeMs, now)
  }
}

/** This check is most of a rebuild, so the clock is not looked at after each row. */
const strideRows = 32

const isProven = (path: string, stamps: Float64Array, row: number): boolean => {
  const stats = tryLstat(path)
  return stats !== undefined && Stamp.rowProves(stamps, row, stats)
}

const readFile = ({ path, size }: Sized): Buffer => {
  // Without O_NONBLOCK, a file that has just become a FIFO would hold the whole process up.
  const descriptor = openSync(path, O_RDONLY | O_NONBLOCK)
  try {
    // One spare byte shows, in a single read, whether the size that the walk saw is still the whole file.
    const buffer = Buffer.allocUnsafe(size + 1)
    const length = readSync(descriptor, buffer, 0, size + 1, 0)
    return length === size ? buffer.subarray(0, size) : readFileSync(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

const readPart = (path: string, offset: number, length: number): Buffer => {
  const descriptor = openSync(path, O_RDONLY | O_NONBLOCK)
  try {
    const buffer = Buffer.allocUnsafe(length)
    return buffer.subarray(0, readSync(descriptor, buffer, 0, length, offset))
  } finally {
    closeSync(descriptor)
  }
}

const writeFile = ({ content, mode, path }: NewFile, flag: "wx" | "a"): void => {
  const descriptor = openSync(path, flag, mode)
  try {
    for (const part of content instanceof Uint8Array ? [content] : content) {
      for (let written = 0; written < part.length;) written += writeSync(descriptor, part, written)
    }
  } finally {
    closeSync(descriptor)
  }
}

/** False for a folder that holds anything, which may take too long for a direct call. */
const removeAtOnce = (path: string): boolean => {
  try {
    const stats = lstatSync(path, orAbsent)
    if (stats !== undefined) (stats.isDirectory() ? rmdirSync : unlinkSync)(path)
    return true
  } catch {
    return false
  }
}

const calling =
  (describe: Describe) =>
  <A>(path: string, operation: string, call: () => A): Effect.Effect<A, IoFailed> =>
    Effect.try({ try: call, catch: (thrown) => describe(path, operation, errnoOf(thrown)) })

const partBytes = 2 ** 20

/** For a file of any size. */
export const digestFile = (path: string): string => {
  const hasher = createHash("sha256")
  for (let offset = 0, part; (part = readPart(path, offset, partBytes)).length > 0; offset += part.length)
    hasher.update(part)
  return hasher.digest("base64url")
}

/** The same disk with large files handled directly too, so that files can be copied within a synchronous call. */
export const blocking = (direct: Disk, describe: Describe): Disk => ({
  ...direct,
  digest: (path) => calling(describe)(path, "read", () => digestFile(path)),
  copy: (from, to, mode) =>
    calling(describe)(from, "copy", () => {
      copyFileSync(from, to)
      chmodSync(to, mode & ~process.umask())
    })
})

export const make = (derived: Disk, describe: Describe): Disk => {
  const attempt = <A>(path: string, operation: string, call: () => A): A | IoFailed => {
    try {
      return call()
    } catch (thrown) {
      return describe(path, operation, errnoOf(thrown))
    }
  }
  const once = calling(describe)
  const untilFailure = <A>(items: ReadonlyArray<A>, call: (item: A) => unknown): Effect.Effect<void, IoFailed> =>
    Effect.suspend(() => {
      let outcome: unknown
      const calls = paced(items, (item) => void (isFailure(outcome) || (outcome = call(item))))
      return Effect.flatMap(calls, () => (isFailure(outcome) ? Effect.fail(outcome) : Effect.void))
    })

  return {
    ...derived,
    stat: (paths) =>
      paced(paths, (path) => {
        const stamp = attempt(path, "inspect", () => lstat(path, Date.now()))
        return isFailure(stamp) && meansAbsent(stamp.code) ? undefined : stamp
      }),
    unproven: (folder, { count, pathAt, stamps }) =>
      Effect.suspend(() => {
        const paths: Array<string> = []
        const prefix = `${folder}/`
        const check = (stride: number) => {
          for (let row = stride * strideRows; row < Math.min(count, (stride + 1) * strideRows); row++) {
            if (!isProven(prefix + pathAt(row), stamps, row)) paths.push(pathAt(row))
          }
        }
        return Effect.as(pacedTimes(Math.ceil(count / strideRows), check), paths)
      }),
    list: (folder) => once(folder, "list", () => readdirSync(folder)),
    realPath: (path) => once(path, "resolve", () => realpathSync.native(path)),
    read: (files, use) =>
      paced(files, (file) => {
        const content = attempt(file.path, "read", () => readFile(file))
        return isFailure(content) ? content : use(content, file)
      }),
    makeFolders: (paths, { areNew = false, mode = 0o777 } = {}) =>
      untilFailure(paths, (path) => attempt(path, "create", () => mkdirSync(path, { recursive: !areNew, mode }))),
    create: (files) => untilFailure(files, (file) => attempt(file.path, "write", () => writeFile(file, "wx"))),
    append: (file) => once(file.path, "write", () => writeFile(file, "a")),
    readLink: (path) => once(path, "resolve", () => readlinkSync(path)),
    readPart: (path, offset, length) => once(path, "read", () => readPart(path, offset, length)),
    setMode: (path, mode) => once(path, "set the mode of", () => chmodSync(path, mode)),
    setTime: (path, epochMs) => once(path, "touch", () => utimesSync(path, epochMs / 1000, epochMs / 1000)),
    removeEmptyFolder: (path) => Effect.sync(() => !isFailure(attempt(path, "remove", () => rmdirSync(path)))),
    rename: (from, to) => once(to, "replace", () => renameSync(from, to)),
    remove: (path) => Effect.suspend(() => (removeAtOnce(path) ? Effect.void : derived.remove(path)))
  }
}

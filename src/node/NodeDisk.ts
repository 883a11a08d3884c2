/** The busy operations of `Disk` as direct calls. They are several times faster than the thread pool, and know ctimes. */
import * as fs from "node:fs"
import * as Effect from "effect/Effect"
import {
  type Describe,
  type Disk,
  errnoOf,
  isFailure,
  meansAbsent,
  modeOf,
  type NewFile,
  type Sized
} from "../disk/Disk.ts"
import { paced, pacedTimes } from "../disk/paced.ts"
import * as Stamp from "../disk/Stamp.ts"
import type { IoFailed } from "../report/Errors.ts"
import { orAbsent, tryLstat } from "./tryLstat.ts"

const { O_NONBLOCK = 0, O_RDONLY, S_IFDIR, S_IFLNK, S_IFMT, S_IFREG } = fs.constants

const kinds: Readonly<Record<number, Stamp.Stamp["kind"]>> = {
  [S_IFREG]: "file",
  [S_IFDIR]: "folder",
  [S_IFLNK]: "link"
}

/** `now` must be from before the call, since a stamp settles only if its tick was over by then. */
const lstat = (path: string, now: number): Stamp.Stamp | undefined => {
  const stats = fs.lstatSync(path, orAbsent)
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
  const descriptor = fs.openSync(path, O_RDONLY | O_NONBLOCK)
  try {
    // One spare byte shows, in a single read, whether the size that the walk saw is still the whole file.
    const buffer = Buffer.allocUnsafe(size + 1)
    const length = fs.readSync(descriptor, buffer, 0, size + 1, 0)
    return length === size ? buffer.subarray(0, size) : fs.readFileSync(descriptor)
  } finally {
    fs.closeSync(descriptor)
  }
}

const createFile = ({ content, executable, path }: NewFile): void => {
  const descriptor = fs.openSync(path, "wx", modeOf(executable))
  try {
    for (const part of content instanceof Uint8Array ? [content] : content) {
      for (let written = 0; written < part.length;) written += fs.writeSync(descriptor, part, written)
    }
  } finally {
    fs.closeSync(descriptor)
  }
}

/** False for a folder that holds anything, which may take too long for a direct call. */
const removeAtOnce = (path: string): boolean => {
  try {
    const stats = fs.lstatSync(path, orAbsent)
    if (stats !== undefined) (stats.isDirectory() ? fs.rmdirSync : fs.unlinkSync)(path)
    return true
  } catch {
    return false
  }
}

export const make = (derived: Disk, describe: Describe): Disk => {
  const attempt = <A>(path: string, operation: string, call: () => A): A | IoFailed => {
    try {
      return call()
    } catch (thrown) {
      return describe(path, operation, errnoOf(thrown))
    }
  }
  const once = <A>(path: string, operation: string, call: () => A): Effect.Effect<A, IoFailed> =>
    Effect.try({ try: call, catch: (thrown) => describe(path, operation, errnoOf(thrown)) })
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
    list: (folder) => once(folder, "list", () => fs.readdirSync(folder)),
    realPath: (path) => once(path, "resolve", () => fs.realpathSync.native(path)),
    read: (files, use) =>
      paced(files, (file) => {
        const content = attempt(file.path, "read", () => readFile(file))
        return isFailure(content) ? content : use(content, file)
      }),
    makeFolders: (paths) =>
      untilFailure(paths, (path) => attempt(path, "create", () => fs.mkdirSync(path, { recursive: true }))),
    create: (files) => untilFailure(files, (file) => attempt(file.path, "write", () => createFile(file))),
    rename: (from, to) => once(to, "replace", () => fs.renameSync(from, to)),
    remove: (path) => Effect.suspend(() => (removeAtOnce(path) ? Effect.void : derived.remove(path)))
  }
}

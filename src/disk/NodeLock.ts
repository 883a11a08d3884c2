/**
 * A lock on a file, which the kernel holds for us. So it is free the moment its holder dies, it holds between containers
 * that share the folder, and it needs no socket.
 */
import * as fs from "node:fs"
import { findPackageJSON } from "node:module"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { errnoOf } from "./Disk.ts"
import * as Lock from "./Lock.ts"
import { tryLstat } from "./tryLstat.ts"

interface Addon {
  readonly tryLock: (descriptor: number, offset: number, length: number, isExclusive: boolean) => void
}

/** The package's entry takes 14 ms to find this file, which itself loads in 1. */
const addonFile = `prebuilds/${process.platform}-${process.arch}/fs-native-extensions.node`

let addon: Addon | undefined

const loadAddon = (): Addon => {
  const module = { exports: {} }
  process.dlopen(module, join(findPackageJSON("fs-native-extensions", import.meta.filename)!, "..", addonFile))
  return module.exports as Addon
}

const pause = "20 millis"

type Attempt =
  | { readonly _tag: "Held"; readonly descriptor: number }
  | { readonly _tag: "Busy" | "Gone" | "Unsupported" }

const open = (file: string): number => {
  const stats = tryLstat(file)
  if (stats !== undefined && !stats.isFile()) fs.rmSync(file, { recursive: true })
  else if (stats !== undefined && (stats.mode & 0o600) !== 0o600) fs.chmodSync(file, stats.mode | 0o600)
  return fs.openSync(file, fs.constants.O_RDWR | fs.constants.O_CREAT)
}

const attempt = (file: string): Attempt => {
  const opened = Result.try(() => open(file))
  if (Result.isFailure(opened)) return { _tag: errnoOf(opened.failure) === "ENOENT" ? "Gone" : "Unsupported" }
  const descriptor = opened.success
  const locked = Result.try(() => (addon ??= loadAddon()).tryLock(descriptor, 0, 0, true))
  // `clean` removes the file while it holds the lock, and a lock on a removed file keeps nobody out.
  if (Result.isSuccess(locked) && tryLstat(file)?.ino === fs.fstatSync(descriptor).ino)
    return { _tag: "Held", descriptor }
  fs.closeSync(descriptor)
  if (Result.isSuccess(locked)) return { _tag: "Gone" }
  return { _tag: ["EAGAIN", "EBUSY"].includes(errnoOf(locked.failure)) ? "Busy" : "Unsupported" }
}

/** Where the system or the disk has no file locks, the lock holds only within the process. */
export const lock: Lock.Lock = Effect.fnUntraced(function* (request) {
  let descriptor: number | undefined
  yield* Effect.addFinalizer(() => Effect.sync(() => descriptor === undefined || fs.closeSync(descriptor)))
  let hasWaited = false
  while (true) {
    yield* request.prepare
    const result = attempt(request.file)
    if (result._tag === "Unsupported") return yield* Lock.withinProcess(request)
    if (result._tag === "Held") {
      descriptor = result.descriptor
      return true
    }
    if (result._tag === "Busy" && !hasWaited) {
      hasWaited = true
      yield* request.beforeWaiting
    }
    yield* Effect.sleep(pause)
  }
})

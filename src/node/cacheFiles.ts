/** Compiled code, kept in `node_modules/.cache`. It only saves time, so a file that cannot be read or written is none. */
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { seal, unseal } from "../disk/Seal.ts"
import { upFrom } from "./paths.ts"

/** In the nearest `node_modules` that exists. */
export const cacheFolderNear = (folder: string): string | undefined => {
  const modules = upFrom(folder)
    .map((above) => join(above, "node_modules"))
    .find(existsSync)
  return modules && join(modules, ".cache", "bxagents")
}

export const readCached = (folder: string | undefined, name: string): Buffer | undefined => {
  try {
    return folder === undefined ? undefined : unseal(readFileSync(join(folder, name)))
  } catch {
    return undefined
  }
}

export const removeCached = (folder: string | undefined, name: string): void => {
  try {
    if (folder !== undefined) rmSync(join(folder, name), { force: true })
  } catch {
    // What cannot be removed is another user's.
  }
}

/** For its owner alone, since a config may hold secrets. Needs no rename: a reader that meets a half-written file finds its seal broken. */
export const writeCached = (folder: string | undefined, name: string, ...parts: ReadonlyArray<Uint8Array>): void => {
  if (folder === undefined) return
  try {
    mkdirSync(folder, { recursive: true })
    removeCached(folder, name)
    writeFileSync(join(folder, name), seal(parts), { mode: 0o600 })
  } catch {
    // A read-only installation compiles anew each time.
  }
}

/** Compiled code, kept in `node_modules/.cache`. It only saves time, so a file that cannot be read or written is none. */
import * as fs from "node:fs"
import * as path from "node:path"
import { seal, unseal } from "../disk/Seal.ts"
import { upFrom } from "./paths.ts"

/** In the nearest `node_modules` that exists. */
export const cacheFolderNear = (folder: string): string | undefined => {
  const modules = upFrom(folder)
    .map((above) => path.join(above, "node_modules"))
    .find(fs.existsSync)
  return modules && path.join(modules, ".cache", "bxagents")
}

export const readCached = (folder: string | undefined, name: string): Buffer | undefined => {
  try {
    return folder === undefined ? undefined : unseal(fs.readFileSync(path.join(folder, name)))
  } catch {
    return undefined
  }
}

/** Needs no rename: a reader that meets a half-written file finds its seal broken. */
export const writeCached = (folder: string | undefined, name: string, ...parts: ReadonlyArray<Uint8Array>): void => {
  if (folder === undefined) return
  try {
    fs.mkdirSync(folder, { recursive: true })
    fs.writeFileSync(path.join(folder, name), seal(parts))
  } catch {
    // A read-only installation compiles anew each time.
  }
}

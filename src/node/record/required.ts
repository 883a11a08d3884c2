/** The user's own modules that `require` has loaded. Node keeps those whatever happens to their files. */
import { createRequire } from "node:module"
import * as path from "node:path"
import * as Result from "effect/Result"
import { isInstalled } from "../paths.ts"
import type { Listener } from "./Listener.ts"
import { digestOfFile } from "./observe.ts"
import { packageFolderFor } from "./packages.ts"

const { cache } = createRequire(import.meta.filename)

const loaded = new Map<string, string>()

/** A module that is loaded already reads nothing, so all that it has required is noted from Node's record of it. */
export const noteRequired = (listener: Listener, request: string, from: string): void => {
  const folder = packageFolderFor(request, path.dirname(from))
  if (folder !== undefined) listener.reads("module", folder)
  const file = Result.getOrUndefined(Result.try(() => createRequire(from).resolve(request)))
  if (file === undefined)
    return request.startsWith(".")
      ? ["", ".js", ".json"].forEach((ending) => listener.reads("probe", path.resolve(from, "..", request + ending)))
      : undefined
  const files = new Set([file])
  for (const module of files) {
    listener.reads("module", module)
    if (isInstalled(module)) continue
    if (!loaded.has(module)) loaded.set(module, digestOfFile(module))
    for (const child of cache[module]?.children ?? []) files.add(child.filename)
  }
}

/** Makes Node load them all anew, if any has changed. */
export const forgetChangedModules = (): void => {
  if ([...loaded].every(([file, digest]) => digestOfFile(file) === digest)) return
  for (const file of loaded.keys()) delete cache[file]
  loaded.clear()
}

/** The user's own modules that `require` has loaded. Node keeps those whatever happens to their files. */
import { createRequire, registerHooks } from "node:module"
import * as path from "node:path"
import { fileURLToPath } from "node:url"
import { isModuleNamespaceObject } from "node:util/types"
import { memoize } from "effect/Function"
import * as Result from "effect/Result"
import { isInstalled } from "../paths.ts"
import type { Listener } from "./Listener.ts"
import { digestOfFile, textOf } from "./observe.ts"
import { packageFolderFor } from "./packages.ts"

const { cache } = createRequire(import.meta.filename)

/** The digest that each file had when it was loaded. */
const loaded = new Map<string, string>()

/** The same for ES modules and all that they import, which Node cannot load a second time. */
const pinned = new Map<string, string>()

/** What each ES module imports. Node's own record has only what modules require. */
const imports = new Map<string, Set<string>>()

/** Runs a `require`, and learns of the imports that it leads to. */
export const followingImports = <A>(load: () => A): A => {
  const hooks = registerHooks({
    resolve: (specifier, context, next) => {
      const found = next(specifier, context)
      const { conditions, parentURL } = context
      if (conditions.includes("import") && parentURL?.startsWith("file:") === true && found.url.startsWith("file:"))
        imports.getOrInsert(fileURLToPath(parentURL), new Set()).add(fileURLToPath(found.url))
      return found
    }
  })
  try {
    return load()
  } finally {
    hooks.deregister()
  }
}

/** An ES module with an export of this name is required as that value, and only its text tells. */
const exportsAsCommonJs = memoize(({ filename }: NodeJS.Module) =>
  /\bas\s*["']module\.exports["']/.test(textOf(filename) ?? "")
)

const isEsModule = (file: string): boolean => {
  const module = cache[file]
  return (
    pinned.has(file) || (module !== undefined && (isModuleNamespaceObject(module.exports) || exportsAsCommonJs(module)))
  )
}

const pin = (file: string) => {
  const digest = digestOfFile(file)
  if (pinned.getOrInsert(file, digest) === digest) return
  throw new Error(
    `${path.basename(file)} has changed, and \`require\` cannot load an ES module again. Use \`import\` for it, or restart this process.`
  )
}

/** A module that is loaded already reads nothing, so all that it has required is noted from Node's record of it. */
export const noteRequired = (listener: Listener, request: string, from: string): void => {
  const folder = packageFolderFor(request, path.dirname(from))
  if (folder !== undefined) listener.reads("module", folder)
  const file = Result.getOrUndefined(Result.try(() => createRequire(from).resolve(request)))
  if (file === undefined)
    return request.startsWith(".")
      ? ["", ".js", ".json"].forEach((ending) => listener.reads("probe", path.resolve(from, "..", request + ending)))
      : undefined
  const [files, imported] = [new Set([file]), new Set<string>()]
  for (const module of files) {
    listener.reads("module", module)
    if (isInstalled(module)) continue
    loaded.getOrInsertComputed(module, digestOfFile)
    if (isEsModule(module)) imported.add(module)
    if (imported.has(module)) pin(module)
    for (const child of cache[module]?.children ?? []) files.add(child.filename)
    for (const child of imports.get(module) ?? []) for (const set of [files, imported]) set.add(child)
  }
}

/** Makes Node load them all anew, if any has changed. */
export const forgetChangedModules = (): void => {
  if ([...loaded].every(([file, digest]) => digestOfFile(file) === digest)) return
  for (const file of loaded.keys()) delete cache[file]
  loaded.clear()
}

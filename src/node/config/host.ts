/** What a compiled config gets from the process that loads it. */
import { createRequire, isBuiltin } from "node:module"
import * as path from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"
import * as api from "../../index.ts"
import { importModule } from "../importModule.ts"
import { isInstalled } from "../paths.ts"
import { notify } from "../record/Listener.ts"
import { packageFolderFor } from "../record/packages.ts"
import { type Compiled, names } from "./Compiled.ts"

export const apiNames: ReadonlyArray<string> = Object.keys(api)

export const targetsEntry: string = "bxagents/targets"

/** Loads one of the user's own files, by its path. */
export type LoadOwn = (file: string) => Promise<object>

/** The variables around the compiled code, by name. */
export const hostFor = async (
  config: string,
  { resolvesNames }: Compiled,
  loadOwn: LoadOwn
): Promise<Readonly<Record<string, unknown>>> => {
  // Node resolves an import from a given file only behind a flag.
  const resolver = resolvesNames ? await import("import-meta-resolve") : undefined

  const loadUrl = (url: string, options: ImportCallOptions | undefined) => {
    // The compiler has put the place where Node found the package behind the URL.
    const [address, place] = url.split("#")
    const file = fileURLToPath(address!)
    if (!isInstalled(file) && /\.[cm]?[jt]sx?$/.test(file) && place === undefined) return loadOwn(file)
    notify((listener) => listener.reads("module", place === undefined ? file : decodeURIComponent(place)))
    return importModule<object>(address!, options)
  }
  const load = async (specifier: string, options?: ImportCallOptions, wanted: ReadonlyArray<string> = []) => {
    if (!isBuiltin(specifier) && !specifier.includes(":") && specifier !== targetsEntry) {
      notify((listener) =>
        listener.reads(
          specifier.startsWith(".") ? "probe" : "module",
          path.join(config, "..", specifier.startsWith(".") ? "" : "node_modules", specifier)
        )
      )
      throw Object.assign(new Error(`Cannot find the module "${specifier}".`), { code: "ERR_MODULE_NOT_FOUND" })
    }
    const module = await (specifier === targetsEntry
      ? import("../../targets/index.ts")
      : specifier.startsWith("file:")
        ? loadUrl(specifier, options)
        : importModule<object>(specifier, options))
    const missing = wanted.find((name) => !(name in module))
    if (missing !== undefined) throw new SyntaxError(`The module "${specifier}" has no export "${missing}".`)
    return module
  }

  /** The `import.meta` that a file would have if Node ran it, with that file's own `import()` and `require`. */
  const meta = (filename: string) => {
    const [url, dirname] = [pathToFileURL(filename).href, path.dirname(filename)]
    const resolve = (specifier: string) => resolver!.resolve(specifier, url)
    const importFrom = async (given: unknown, options?: ImportCallOptions) => {
      const specifier = String(given)
      if (specifier === "bxagents") return api
      const folder = packageFolderFor(specifier, dirname)
      if (folder !== undefined) notify((listener) => listener.reads("module", folder))
      return load(specifier === targetsEntry ? specifier : resolve(specifier), options)
    }
    return { url, filename, dirname, resolve, import: importFrom, require: createRequire(filename) }
  }
  // Effect's own files have no `import.meta` of their own, and get the config's.
  return {
    [names.api]: api,
    [names.meta]: meta(config),
    [names.import]: Object.assign(load, { meta }),
    require: createRequire(config)
  }
}

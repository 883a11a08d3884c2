/** Turns a config file into a config: from the cache while nothing that it imports has changed, else by compiling. */
import { createRequire } from "node:module"
import * as path from "node:path"
import * as Effect from "effect/Effect"
import * as Digest from "../../disk/Digest.ts"
import { Watcher } from "../../disk/Watcher.ts"
import { reachable } from "../../graph/validate.ts"
import { type AnyConfig, type Origin, origin } from "../../pipeline/Config.ts"
import { version } from "../../version.ts"
import { cacheFolderNear, readCached, writeCached } from "../cacheFiles.ts"
import { isInstalled, slashed } from "../paths.ts"
import type { Problems } from "./compile.ts"
import * as Compiled from "./Compiled.ts"
import { evaluate, locate } from "./evaluate.ts"
import { apiNames } from "./host.ts"
import { lockfiles } from "./lockfile.ts"

const compileOnce = Effect.fnUntraced(function* (file: string, locks: unknown, onFile: (file: string) => void) {
  const folder = cacheFolderNear(path.dirname(file)) ?? cacheFolderNear(import.meta.dirname)
  const name = `config-${Digest.hex(file).slice(0, 24)}`
  const key = Buffer.from(Digest.ofJson([version, process.version, apiNames, locks]))
  const bytes = readCached(folder, name)
  const cached = bytes?.subarray(0, key.length).equals(key) ? Compiled.decode(bytes.subarray(key.length)) : undefined
  const holds = ([dependency, digest]: readonly [string, Digest.Digest]) => {
    onFile(dependency)
    return Compiled.digestOfFile(dependency) === digest
  }
  if (cached?.dependencies.every(holds) === true) return cached

  const { compile } = yield* Effect.promise(() => import("./compile.ts"))
  const compiled = yield* compile(file, onFile)
  writeCached(folder, name, key, Compiled.encode(compiled))
  return compiled
})

/** For each config, the user's files that it has loaded through a `require` of its own, which no bundler can see. */
const required = new Map<string, Set<string>>()

const evaluateAndTrack = Effect.fnUntraced(function* (file: string, compiled: Compiled.Compiled) {
  const { cache } = createRequire(file)
  const known = new Set(Object.keys(cache))
  const config: AnyConfig = yield* evaluate(file, compiled)
  const loaded = Object.keys(cache).filter((module) => !known.has(module) && !isInstalled(module))
  required.set(file, new Set([...(required.get(file) ?? []), ...loaded]))
  return config
})

/** `file` is a real path. `rootOf` settles the root, given the config's own. `build` checks every other key. */
export const load = Effect.fnUntraced(function* (
  file: string,
  rootOf: (own: string | undefined) => string
): Effect.fn.Return<AnyConfig, Problems> {
  const watcher = yield* Watcher
  const folder = path.dirname(file)
  const locks = lockfiles(folder, watcher.path)
  const compiled = yield* compileOnce(file, locks, watcher.path)
  const config = yield* evaluateAndTrack(file, compiled)
  if (config.root !== undefined && typeof config.root !== "string") return config
  const root = rootOf(config.root)

  const digests = new Map(compiled.dependencies)
  required.get(file)!.forEach(watcher.path)
  const files = new Map([
    ...compiled.sources.map((source) => [source, digests.get(source)!] as const),
    ...[...required.get(file)!].map((module) => [module, Compiled.digestAsLoaded(module)] as const),
    ...locks,
    ...(root === folder ? [] : lockfiles(root, watcher.path))
  ])
  const source: Origin = {
    file,
    code: [...files].map(([name, digest]) => [slashed(path.relative(folder, name)), digest]),
    steps: new Set(reachable(Array.isArray(config.steps) ? config.steps : [])),
    locate: (thrown) => locate(file, compiled, thrown)
  }
  return { ...config, root, [origin]: source }
})

/** Turns a config file into a config: from the cache while nothing that it imports has changed, else by compiling. */
import * as path from "node:path"
import * as Effect from "effect/Effect"
import * as Digest from "../../disk/Digest.ts"
import { Watcher } from "../../disk/Watcher.ts"
import { reachable } from "../../graph/validate.ts"
import { type AnyConfig, type Origin, origin } from "../../pipeline/Config.ts"
import { version } from "../../version.ts"
import { cacheFolderNear, readCached, writeCached } from "../cacheFiles.ts"
import type { Problem } from "./compile.ts"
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

/** `file` is a real path. */
export const load = Effect.fnUntraced(function* (file: string): Effect.fn.Return<AnyConfig, ReadonlyArray<Problem>> {
  const watcher = yield* Watcher
  const folder = path.dirname(file)
  const locks = lockfiles(folder, watcher.path)
  const compiled = yield* compileOnce(file, locks, watcher.path)
  // `build` checks every key.
  const config: AnyConfig = yield* evaluate(file, compiled)

  const digests = new Map(compiled.dependencies)
  const files = [...compiled.sources.map((source) => [source, digests.get(source)!] as const), ...locks]
  const source: Origin = {
    file,
    code: files.map(([name, digest]) => [path.relative(folder, name).replaceAll(path.sep, "/"), digest]),
    steps: new Set(reachable(Array.isArray(config.steps) ? config.steps : [])),
    locate: (thrown) => locate(file, compiled, thrown)
  }
  return { ...config, [origin]: source }
})

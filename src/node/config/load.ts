/** Turns a config file into a config. It is compiled only when its imports change, and run only when what it read does. */
import * as path from "node:path"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Digest from "../../disk/Digest.ts"
import { none, Watcher } from "../../disk/Watcher.ts"
import { absent } from "../../engine/Reads.ts"
import { masking } from "../../engine/Secrets.ts"
import { type AnyConfig, type Origin, origin } from "../../project/Config.ts"
import { stepsIn } from "../../project/ConfigSchema.ts"
import { describeCause } from "../../report/cause.ts"
import { formatLocation } from "../../report/Location.ts"
import { codeId } from "../../version.ts"
import { cacheFolderNear, readCached, removeCached, writeCached } from "../cacheFiles.ts"
import { slashed } from "../paths.ts"
import { install } from "../record/hooks.ts"
import { notify, storage, unheard } from "../record/Listener.ts"
import { digestOfFile } from "../record/observe.ts"
import * as Recorder from "../record/Recorder.ts"
import { forgetChangedModules } from "../record/required.ts"
import * as Transcript from "../record/Transcript.ts"
import type { Problems } from "./compile.ts"
import * as Compiled from "./Compiled.ts"
import { evaluate, locate } from "./evaluate.ts"
import { hostFor } from "./host.ts"
import { lockfiles } from "./lockfile.ts"

const cachePlace = (file: string) =>
  [
    cacheFolderNear(path.dirname(file)) ?? cacheFolderNear(import.meta.dirname),
    `config-${Digest.hex(file).slice(0, 24)}`
  ] as const

const compileOnce = Effect.fnUntraced(function* (file: string, locks: unknown, onFile: (file: string) => void) {
  const key = Buffer.from(Digest.ofJson([codeId, process.version, locks]))
  const bytes = readCached(...cachePlace(file))
  const cached = bytes?.subarray(0, key.length).equals(key) ? Compiled.decode(bytes.subarray(key.length)) : undefined
  const holds = ([dependency, digest]: readonly [string, Digest.Digest]) => {
    onFile(dependency)
    return digestOfFile(dependency) === digest
  }
  if (cached?.dependencies.every(holds) === true) return cached

  const { compile } = yield* Effect.promise(() => import("./compile.ts"))
  const compiled = yield* compile(file, onFile)
  writeCached(...cachePlace(file), key, Compiled.encode(compiled))
  return compiled
})

interface Loaded {
  readonly compiled: Compiled.Compiled
  readonly exports: Readonly<Record<string, unknown>>
  readonly transcript: Transcript.Transcript
}

/** The latest version of each module. */
const latest = new Map<string, Loaded>()

const loading = new Map<string, Promise<Loaded>>()

/** A file whose name the code works out as it runs. It is compiled like the config, which tells all that it imports. */
const loadOwn = async (file: string): Promise<object> => {
  notify((listener) => listener.reads("module", file))
  const failure = (problems: Problems) =>
    new Error(problems.map((problem) => `${formatLocation(problem)}: ${problem.reason}`).join("\n"))
  if (unheard(() => digestOfFile(file)) === absent)
    throw Object.assign(new Error(`Cannot find the module ${file}.`), { code: "ERR_MODULE_NOT_FOUND" })
  const start = () =>
    Effect.runPromise(Effect.mapError(loadModule(file, [], none), failure)).finally(() => loading.delete(file))
  const { compiled, exports, transcript } = await loading.getOrInsertComputed(file, () => storage.run(undefined, start))
  notify(
    (listener) => (
      compiled.sources.forEach((source) => listener.reads("module", source)),
      Transcript.replay(transcript, listener)
    )
  )
  // Node also gives the fields of a CommonJS module as named exports.
  return compiled.code.includes("__commonJS") && Predicate.isObject(exports["default"])
    ? { ...exports["default"], ...exports }
    : exports
}

const loadModule = Effect.fnUntraced(function* (
  file: string,
  locks: unknown,
  watcher: Watcher
): Effect.fn.Return<Loaded, Problems> {
  const compiled = yield* compileOnce(file, locks, watcher.path)
  const earlier = latest.get(file)
  if (earlier?.compiled.code === compiled.code && Transcript.holds(earlier.transcript, watcher))
    return { ...earlier, compiled }
  // The new version must find the variables as the old one did, or a loader of .env files would keep the old values.
  earlier?.transcript.set.forEach((value, name) =>
    value === undefined ? delete process.env[name] : (process.env[name] = value)
  )
  latest.delete(file)

  const host = yield* Effect.promise(() => hostFor(file, compiled, loadOwn))
  const { listener, transcript } = Transcript.start(watcher)
  for (const folder of compiled.packages) listener.reads("module", folder)
  const running = Effect.tryPromise({
    try: () => storage.run(listener, () => evaluate(file, compiled, host)).finally(() => (listener.isOpen = false)),
    catch: (thrown): Problems => {
      latest.set(file, { compiled: { ...compiled, code: "" }, exports: {}, transcript })
      return [
        {
          file,
          ...locate(file, compiled, thrown),
          reason: `The config threw: ${masking(() => transcript.variables)(describeCause(thrown))}`
        }
      ]
    }
  })
  const exports = yield* Effect.scoped(
    Effect.andThen(install(compiled.mayStartProcesses ? ["reads", "processes"] : ["reads"]), running)
  )
  latest.set(file, { compiled, exports, transcript })
  return { compiled, exports, transcript }
})

/** `file` is a real path. `rootOf` settles the root, given the config's own. `build` checks every other key. */
export const load = Effect.fnUntraced(function* (
  file: string,
  rootOf: (own: string | undefined) => string
): Effect.fn.Return<AnyConfig, Problems> {
  const watcher = yield* Watcher
  const folder = path.dirname(file)
  const locks = lockfiles(folder, watcher.path)
  forgetChangedModules()
  const { compiled, exports, transcript } = yield* loadModule(file, locks, watcher)
  if (!Predicate.isObject(exports["default"])) {
    return yield* Effect.fail<Problems>([
      {
        file,
        reason: "This file's default export is no config object. End it with `export default defineConfig({ … })`."
      }
    ])
  }
  const config: AnyConfig = exports["default"]
  if (config.root !== undefined && typeof config.root !== "string") return config
  const root = rootOf(config.root)

  const digests = new Map(compiled.dependencies)
  const files = new Map([
    ...compiled.sources.map((source) => [source, digests.get(source)!] as const),
    ...locks,
    ...(root === folder ? [] : lockfiles(root, watcher.path))
  ])
  const source: Origin = {
    file,
    code: [...files].map(([name, digest]) => [slashed(path.relative(folder, name)), digest]),
    steps: new Set(stepsIn(config)),
    recorder: (surroundings, unkeyed) => Recorder.make(transcript, surroundings, unkeyed),
    removeCompiled: () => removeCached(...cachePlace(file)),
    locate: (thrown) => locate(file, compiled, thrown),
    evaluation: transcript
  }
  return { ...config, root, [origin]: source }
})

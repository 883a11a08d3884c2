/**
 * Starts the bundled command line from V8's code cache, so that it is not compiled each time. Node's own compile cache
 * holds only what was compiled on loading, where this one holds all that a run has called.
 */
import { readFileSync } from "node:fs"
import { basename, dirname, join } from "node:path"
import { Script } from "node:vm"
import { cacheFolderNear, readCached, writeCached } from "../node/cacheFiles.ts"
import type * as Main from "./main.ts"

/** The bundler fills this in. Chunks' names hold a digest of their content, so a cached one is never another's. */
declare const MAIN_CHUNK: string

// Package managers only warn of an older Node, on which the first missing method would be all that the user sees.
if (Number.parseInt(process.versions.node) < 26) {
  console.error(`error: bxagents needs Node 26 or later, and this is ${process.version}. Install a newer one.`)
  process.exit(1)
}

const chunks = join(__dirname, "chunks")
const cacheFolder = cacheFolderNear(__dirname)
// Each command calls other functions, and so has a cache of its own.
const command = /^(build|watch|check|list)$/.exec(process.argv[2] ?? "")?.[0] ?? "other"
const cacheName = (file: string) => `${process.version}-${process.arch}-${command}-${basename(file)}.v8`

const modules = new Map<string, object>()
const scripts = new Map<string, { readonly script: Script; readonly runs: number }>()

/**
 * A first build calls other functions than a rebuild does. So each chunk's cache grows with the first few runs that load
 * it, and ends in a byte that counts those.
 */
const runsToLearn = 3
let isLearning = false

const evaluate = (file: string, exports: object): void => {
  const cached = readCached(cacheFolder, cacheName(file))
  // The bundler has made each chunk one function in plain ASCII, which needs neither wrapping nor decoding.
  const script = new Script(readFileSync(file, "latin1"), { filename: file, cachedData: cached?.subarray(0, -1) })
  const runs = script.cachedDataRejected === false ? cached!.at(-1)! : 0
  isLearning ||= runs < runsToLearn
  scripts.set(file, { script, runs })
  script.runInThisContext()(exports, load, chunks, file)
}

/** A chunk's exports. It runs when the first of them is read, which is safe since no module has side effects. */
const onFirstUse = (file: string): object => {
  const get = (_target: object, name: PropertyKey): unknown => {
    // Later reads meet a plain object, and pay nothing for the trap.
    Object.setPrototypeOf(exports, Object.prototype)
    evaluate(file, exports)
    return Reflect.get(exports, name)
  }
  // V8 keeps an object without a prototype as a table, which takes hundreds of exports far faster.
  const exports: object = Object.setPrototypeOf(Object.create(null), new Proxy({}, { get }))
  return exports
}

const load = (specifier: string): object => {
  const file = specifier.startsWith(".") ? join(chunks, specifier) : specifier
  return dirname(file) === chunks ? modules.getOrInsertComputed(file, onFirstUse) : require(file)
}

// A run that needed a new chunk has called new functions in the others too.
process.on("exit", () => {
  for (const [file, { runs, script }] of isLearning ? scripts : [])
    writeCached(cacheFolder, cacheName(file), script.createCachedData(), Uint8Array.of(Math.min(runs + 1, runsToLearn)))
})

// Where stack traces are on, Effect formats one as it loads, which takes a millisecond.
const { stackTraceLimit } = Error
Error.stackTraceLimit = 0
const { main } = load(MAIN_CHUNK) as typeof Main
Error.stackTraceLimit = stackTraceLimit
main()

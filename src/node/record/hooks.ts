/**
 * Wraps the functions through which code reads, for as long as some code is being recorded. A wrapper only ever tells
 * the current listener and calls on, so one that a module has taken hold of stays harmless afterwards.
 */
import type * as ChildProcess from "node:child_process"
import type * as fs from "node:fs"
import Module, { createRequire, isBuiltin, syncBuiltinESMExports } from "node:module"
import type * as Sqlite from "node:sqlite"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type * as Scope from "effect/Scope"
import { isInstalled } from "../paths.ts"
import { isProxy, proxyFor } from "./environment.ts"
import { calls, noteCall } from "./fileCalls.ts"
import { current, notify, storage } from "./Listener.ts"
import { loadingEnvFile, noteOpening, noteQuery } from "./nativeReads.ts"
import { followingImports, noteRequired } from "./required.ts"

type Around = (args: Array<unknown>, proceed: (args: Array<unknown>) => unknown, self: unknown) => unknown

const require = createRequire(import.meta.filename)
const undoing: Array<() => void> = []
const installed = new Set<() => void>()
let holders = 0

const replace = (holder: object, key: string, value: unknown) => {
  const before = Object.getOwnPropertyDescriptor(holder, key)
  Reflect.set(holder, key, value)
  // If someone else has replaced it since, theirs stays.
  undoing.push(
    () =>
      Reflect.get(holder, key) === value &&
      (before === undefined ? Reflect.deleteProperty(holder, key) : Reflect.defineProperty(holder, key, before))
  )
}

const wrap = (holder: object, key: string, around: Around) => {
  const original: unknown = Reflect.get(holder, key)
  if (!Predicate.isFunction(original)) return
  const traps: ProxyHandler<typeof original> = {
    apply: (_, self, args) => around(args, (given) => Reflect.apply(original, self, given), self),
    construct: (_, args, made) => around(args, (given) => Reflect.construct(original, given, made), undefined) as object
  }
  replace(holder, key, new Proxy(original, traps))
}

const before =
  (note: (args: Array<unknown>, self: unknown) => void): Around =>
  (args, proceed, self) => (note(args, self), proceed(args))

const databases = (): void => {
  // Node can be built or started without it.
  const sqlite = process.getBuiltinModule("node:sqlite") as typeof Sqlite | undefined
  if (sqlite === undefined) return
  const querying = before(([sql], database) => noteQuery(database as Sqlite.DatabaseSync, sql))
  for (const name of ["prepare", "exec", "createTagStore", "serialize"])
    wrap(sqlite.DatabaseSync.prototype, name, querying)
  for (const name of ["Database", "DatabaseSync"]) wrap(sqlite, name, before(noteOpening))
  wrap(
    sqlite,
    "backup",
    before(([database]) => noteQuery(database as Sqlite.DatabaseSync))
  )
}

const reads = (): void => {
  const plain: typeof fs = require("node:fs")
  for (const [name, call] of calls) {
    const around = before((args) => noteCall(call, args))
    for (const [holder, key] of [
      [plain, name],
      [plain, `${name}Sync`],
      [plain.promises, name]
    ] as const)
      wrap(holder, key, around)
  }
  databases()
  wrap(process, "loadEnvFile", (args, proceed) =>
    current() === undefined ? proceed(args) : loadingEnvFile(args[0] ?? ".env", () => proceed(args))
  )
  wrap(Module, "_load", (args, proceed) => {
    const [request, parent] = args as [string, NodeJS.Module | undefined]
    if (current() === undefined || isBuiltin(request) || !parent?.filename || isInstalled(parent.filename))
      return proceed(args)
    try {
      return followingImports(() => proceed(args))
    } finally {
      notify((listener) => noteRequired(listener, request, parent.filename))
    }
  })
  const outOfSight = () => notify((listener) => listener.goesOutOfSight("", ""))
  wrap(process, "dlopen", before(outOfSight))
  process.on("worker", outOfSight)
  undoing.push(() => process.off("worker", outOfSight))
  replace(process, "env", proxyFor(process.env))
  // No Proxy can be cloned.
  wrap(globalThis, "structuredClone", ([value, ...rest], proceed) =>
    proceed([isProxy(value) ? { ...(value as object) } : value, ...rest])
  )
}

const folderIn = (options: unknown) =>
  Predicate.hasProperty(options, "cwd") && Predicate.isString(options.cwd) ? options.cwd : process.cwd()

const processes = (): void => {
  const childProcess: typeof ChildProcess = require("node:child_process")
  wrap(
    childProcess.ChildProcess.prototype,
    "spawn",
    before(([options]) =>
      notify((listener) =>
        listener.goesOutOfSight(
          (options as { readonly args: ReadonlyArray<string> }).args.join("\n"),
          folderIn(options)
        )
      )
    )
  )
  for (const name of ["spawnSync", "execSync", "execFileSync"]) {
    wrap(childProcess, name, (args, proceed) => {
      const listener = current()
      if (listener === undefined) return proceed(args)
      let result: unknown
      listener.waitsFor(args.flat().filter(Predicate.isString).join("\n"), folderIn(args.at(-1)), () => {
        result = proceed(args)
        return Predicate.hasProperty(result, "stdout")
          ? `${Reflect.get(result, "status")} ${String(result.stdout)}`
          : String(result)
      })
      return result
    })
  }
}

const output = (): void => {
  for (const stream of [process.stdout, process.stderr]) {
    wrap(stream, "write", ([chunk, ...rest], proceed) => {
      const mask = current()?.mask
      const text = mask && (Predicate.isString(chunk) ? chunk : Buffer.from(chunk as Uint8Array).toString())
      const masked = text && mask!(text)
      return proceed([masked === text ? chunk : masked, ...rest])
    })
  }
}

/** Each of the last two loads modules of Node's that a no-op build could otherwise do without. */
const groups: Readonly<Record<"reads" | "processes" | "output", () => void>> = { reads, processes, output }

export const install = (wanted: ReadonlyArray<keyof typeof groups>): Effect.Effect<void, never, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.sync(() => {
      holders++
      const missing = wanted.map((name) => groups[name]).filter((group) => !installed.has(group))
      for (const group of missing) {
        installed.add(group)
        group()
      }
      if (missing.length > 0) syncBuiltinESMExports()
    }),
    () =>
      Effect.sync(() => {
        if (--holders > 0) return
        for (const undo of undoing.splice(0).toReversed()) undo()
        installed.clear()
        syncBuiltinESMExports()
        storage.disable()
      })
  )

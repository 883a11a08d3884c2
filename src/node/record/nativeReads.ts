/** What Node reads in native code, where no wrapper of `node:fs` sees it: SQLite databases and .env files. */
import * as path from "node:path"
import type { DatabaseSync } from "node:sqlite"
import { type Call, calls, noteCall, pathIn } from "./fileCalls.ts"
import { notify, unheard } from "./Listener.ts"

/** The latest changes may lie in a second file. */
const readingDatabase: Call = (listener, file) => {
  if (path.basename(file) !== ":memory:") for (const ending of ["", "-wal"]) listener.reads("file", file + ending)
}

export const noteOpening = (args: ReadonlyArray<unknown>): void => noteCall(readingDatabase, args)

/** A database may have been opened earlier, by other code. Which files an ATTACH opens can only be assumed. */
export const noteQuery = (database: DatabaseSync, sql?: unknown): void =>
  notify((listener) => {
    const file = database.isOpen && database.location()
    if (file) readingDatabase(listener, file, [])
    if (typeof sql === "string" && /(^|;)\s*attach\s/im.test(sql)) listener.goesOutOfSight(sql, process.cwd())
  })

/** The variables that each file has set. */
const loadedFrom = new Map<string | undefined, ReadonlyArray<readonly [name: string, value: string | undefined]>>()

/** `load` overwrites no variable, so those from this file's last loading go first, as if the process were new. */
export const loadingEnvFile = (file: unknown, load: () => unknown): void => {
  noteCall(calls.get("readFile")!, [file])
  const added = unheard(() => {
    for (const [name, value] of loadedFrom.get(pathIn(file)) ?? [])
      if (process.env[name] === value) delete process.env[name]
    const known = new Set(Object.keys(process.env))
    load()
    return Object.entries(process.env).filter(([name]) => !known.has(name))
  })
  loadedFrom.set(pathIn(file), added)
  notify((listener) => {
    for (const [name, value] of added) {
      // As a read too, so that a secret among them is masked.
      listener.readsVariable(name, value)
      listener.setsVariable(name, undefined)
    }
  })
}

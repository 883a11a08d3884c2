/** What each function of `node:fs`, and of Effect's `FileSystem`, reads and writes. */
import * as fs from "node:fs"
import * as path from "node:path"
import { fileURLToPath } from "node:url"
import * as Predicate from "effect/Predicate"
import { tryLstat } from "../../disk/tryLstat.ts"
import { type Listener, notify, type PathKind } from "./Listener.ts"
import { entriesIn } from "./observe.ts"

export type Call = (listener: Listener, first: string, rest: ReadonlyArray<unknown>) => void

export const pathIn = (argument: unknown): string | undefined => {
  if (argument instanceof URL) return argument.protocol === "file:" ? fileURLToPath(argument) : undefined
  return Predicate.isString(argument) || Buffer.isBuffer(argument) ? path.resolve(argument.toString()) : undefined
}

const option = (options: unknown, key: string): unknown =>
  Predicate.hasProperty(options, key) ? options[key] : undefined

const reading =
  (kind: PathKind): Call =>
  (listener, file) =>
    listener.reads(kind, file)

const readBelow = (listener: Listener, folder: string, withFiles: boolean): void => {
  listener.reads("listing", folder)
  for (const entry of entriesIn(folder)) {
    if (entry.isDirectory()) readBelow(listener, path.join(folder, entry.name), withFiles)
    else if (withFiles) listener.reads("file", path.join(folder, entry.name))
  }
}

const listing: Call = (listener, folder, [options]) =>
  option(options, "recursive") === true ? readBelow(listener, folder, false) : listener.reads("listing", folder)

/** Only a file that starts empty is the code's own. One that it adds to keeps what was there. */
const opening =
  (byDefault: string): Call =>
  (listener, file, rest) => {
    const flags =
      rest.map((argument) => option(argument, "flag") ?? option(argument, "flags")).find(Predicate.isNotUndefined) ??
      byDefault
    if (Predicate.isNumber(flags) ? (flags & fs.constants.O_TRUNC) !== 0 : String(flags).includes("w"))
      listener.writes(file, false)
    else if (Predicate.isNumber(flags) || /[r+]/.test(String(flags))) listener.reads("file", file)
  }

const copying: Call = (listener, from, [to]) => {
  if (tryLstat(from)?.isDirectory() === true) readBelow(listener, from, true)
  else listener.reads("file", from)
  const target = pathIn(to)
  if (target !== undefined && tryLstat(target)?.isDirectory() !== true)
    [target, target + path.sep].forEach((own, at) => listener.writes(own, at > 0))
}

const makingFolder: Call = (listener, folder) => {
  if (tryLstat(folder) === undefined) [folder, folder + path.sep].forEach((own, at) => listener.writes(own, at > 0))
}

const each = (names: string, call: Call) => names.split(" ").map((name) => [name, call] as const)

/** By the function's name, without `Sync`. */
export const calls: ReadonlyMap<string, Call> = new Map([
  ...each("readFile readFileString createReadStream openAsBlob stream", reading("file")),
  ...each("stat lstat access exists realpath realPath readlink readLink", reading("probe")),
  ...each("readdir opendir readDirectory readDirectoryEntries", listing),
  ...each("copyFile cp copy rename link", copying),
  ...each("mkdir makeDirectory", makingFolder),
  ...each("mkdtemp mkdtempDisposable mkstemp", (listener, prefix) => listener.writes(prefix, true)),
  ...each("rm unlink rmdir remove", (listener, file) => listener.writes(file, false)),
  ...each("open", (listener, file, [flags, ...rest]) =>
    opening("r")(listener, file, [Predicate.isObjectKeyword(flags) ? flags : { flags }, ...rest])
  ),
  ...each("writeFile writeFileString", (listener, file, [, ...rest]) => opening("w")(listener, file, rest)),
  ...each("createWriteStream sink", opening("w")),
  // Node's own glob reads through functions that cannot be wrapped.
  ...each("glob", (listener) => listener.goesOutOfSight("", ""))
])

export const noteCall = (call: Call, [first, ...rest]: ReadonlyArray<unknown>): void =>
  notify((listener) => {
    const file = pathIn(Array.isArray(first) ? first[0] : first)
    if (file !== undefined && !file.includes("\0")) call(listener, file, rest)
  })

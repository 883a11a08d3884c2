/** The present state of a file or folder, taken synchronously, since it is wanted at the moment of a read. */
import * as fs from "node:fs"
import * as Digest from "../../disk/Digest.ts"
import { digestFile } from "../../disk/NodeDisk.ts"
import { hasSettled } from "../../disk/Stamp.ts"
import { orAbsent } from "../../disk/tryLstat.ts"
import { absent, type Surroundings } from "../../engine/Reads.ts"

// Taken now, before they are wrapped.
const { readdirSync, readFileSync, realpathSync, statSync } = fs

const orElse = <A, B>(call: () => A, otherwise: B): A | B => {
  try {
    return call()
  } catch {
    return otherwise
  }
}

/** Through any links. */
export const statOf = (path: string): fs.Stats | undefined => orElse(() => statSync(path, orAbsent), undefined)

export const realPathOf = (path: string): string | undefined =>
  statOf(path) === undefined ? undefined : orElse(() => realpathSync.native(path), undefined)

export const entriesIn = (folder: string): Array<fs.Dirent> =>
  orElse(() => readdirSync(folder, { withFileTypes: true }), [])

export const textOf = (file: string): string | undefined =>
  statOf(file)?.isFile() === true ? orElse(() => readFileSync(file, "utf8"), undefined) : undefined

/** `absent` for all but a file that can be read. */
export const digestOfFile = (file: string): Digest.Digest => {
  const stats = statOf(file)
  if (stats?.isFile() !== true) return absent
  return orElse(() => (stats.size > 2 ** 24 ? digestFile(file) : Digest.of(readFileSync(file))), absent)
}

export const probe = (path: string): string => {
  const stats = statOf(path)
  return stats === undefined ? absent : stats.isDirectory() ? "folder" : "file"
}

/** The names in a folder, each folder's with a slash. */
export const listing = (folder: string): Array<string> | undefined =>
  probe(folder) === "folder"
    ? entriesIn(folder).map((entry) => entry.name + (entry.isDirectory() ? "/" : ""))
    : undefined

/** What `derive` makes of a file. While the file's stamp holds, the answer comes from `known`. */
export const remembered = (
  known: Surroundings["known"],
  key: string,
  file: string,
  derive: (file: string) => string
): string => {
  const now = Date.now()
  const stats = statOf(file)
  if (stats?.isFile() !== true) return absent
  const stamp = `${stats.ctimeMs} ${stats.mtimeMs} ${stats.size} ${stats.ino} `
  const entry = known.get(key)
  if (entry?.startsWith(stamp) === true) return entry.slice(stamp.length)
  const derived = derive(file)
  if (hasSettled(stats.ctimeMs, now)) known.set(key, stamp + derived)
  return derived
}

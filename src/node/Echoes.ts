/**
 * Tells real changes from a build's echo. A step may write to its own inputs and leave them as they were, as a formatter
 * does, or a tool with a temporary file. Each such build would start the next one, without end.
 */
import * as fs from "node:fs"
import { smallFileBytes } from "../disk/Contents.ts"
import * as Digest from "../disk/Digest.ts"
import type { OnChange } from "./NodeWatcher.ts"

export interface Echoes {
  readonly note: OnChange
  /** Ends a round of changes. True if all that they touched is as it was at the end of the round before. */
  readonly endRound: () => boolean
}

const absent = "absent"

const contentOf = (path: string): string => {
  try {
    const stats = fs.statSync(path, { throwIfNoEntry: false })
    if (stats === undefined) return absent
    return stats.isFile() && stats.size <= smallFileBytes
      ? `${stats.mode} ${Digest.of(fs.readFileSync(path))}`
      : Digest.unique()
  } catch {
    return Digest.unique()
  }
}

/** A round with more than this is no echo, and not worth reading. */
const mostPaths = 2000

export const make = (): Echoes => {
  let renames = new Map<string, number>()
  let before = new Map<string, string>()
  return {
    note: (path, isRename) => void renames.set(path, (renames.get(path) ?? 0) + Number(isRename)),
    endRound: () => {
      const [round, earlier] = [[...renames], before]
      renames = new Map()
      before = new Map(round.length > mostPaths ? [] : round.map(([path]) => [path, contentOf(path)]))
      const cameAndWent = (path: string, count: number) => before.get(path) === absent && count > 0 && count % 2 === 0
      return (
        round.length <= mostPaths &&
        round.every(([path, count]) => before.get(path) === earlier.get(path) || cameAndWent(path, count))
      )
    }
  }
}

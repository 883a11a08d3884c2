/**
 * Compares each round of changes with the one before, to tell real changes from a build's echo. A step may write to its own inputs and leave them as they were, as a formatter
 * does, or a tool with a temporary file. Each such build would start the next one, without end.
 */
import * as fs from "node:fs"
import { dirname } from "node:path"
import * as Digest from "../disk/Digest.ts"
import { smallFileBytes } from "../files/Walk.ts"

export interface Round {
  /** True if all that it touched is as it was at the end of the round before. */
  readonly isEcho: boolean
  /** What both rounds touched, or came anew into a folder that both touched. */
  readonly repeated: ReadonlyArray<string>
}

export interface Rounds {
  readonly note: (path: string, isRename: boolean) => void
  readonly end: () => Round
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

export const make = (): Rounds => {
  let renames = new Map<string, number>()
  let before = new Map<string, string>()
  return {
    note: (path, isRename) => void renames.set(path, (renames.get(path) ?? 0) + Number(isRename)),
    end: () => {
      const [round, earlier] = [[...renames], before]
      renames = new Map()
      before = new Map(round.length > mostPaths ? [] : round.map(([path]) => [path, contentOf(path)]))
      const cameAndWent = (path: string, count: number) => before.get(path) === absent && count > 0 && count % 2 === 0
      const folders = new Set([...earlier.keys()].map(dirname))
      return {
        isEcho:
          round.length <= mostPaths &&
          round.every(([path, count]) => before.get(path) === earlier.get(path) || cameAndWent(path, count)),
        repeated: round
          .filter(([path, count]) => earlier.has(path) || (count > 0 && folders.has(dirname(path))))
          .map(([path]) => path)
      }
    }
  }
}

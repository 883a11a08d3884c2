import * as fs from "node:fs"

// Taken now, since `node:fs` is wrapped while a step's reads are recorded.
const { lstatSync } = fs

export const orAbsent = { bigint: false, throwIfNoEntry: false } as const

/** `undefined` for an entry that is absent or cannot be inspected, where the cause is for a later read to report. */
export const tryLstat = (path: string): fs.Stats | undefined => {
  try {
    return lstatSync(path, orAbsent)
  } catch {
    return undefined
  }
}

import { lstatSync, type Stats } from "node:fs"

export const orAbsent = { bigint: false, throwIfNoEntry: false } as const

/** `undefined` for an entry that is absent or cannot be inspected, where the cause is for a later read to report. */
export const tryLstat = (path: string): Stats | undefined => {
  try {
    return lstatSync(path, orAbsent)
  } catch {
    return undefined
  }
}

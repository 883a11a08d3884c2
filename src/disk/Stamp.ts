/**
 * A stamp is what `lstat` says of an entry.
 *
 * The invariant that keeps all state sound: a *settled* stamp that still holds proves the content unchanged. Any change
 * sets the ctime to the present, and no program can set it back. But a change within the clock tick of the previous one
 * leaves the ctime as it was, so a stamp is settled only if its tick was over before the stamp was taken.
 */
export interface Stamp extends Identity {
  readonly kind: "file" | "folder" | "link" | "special"
  readonly mode: number
  readonly nlink: number
  readonly settled: boolean
}

export interface Identity {
  readonly size: number
  readonly ino: number
  readonly mtimeMs: number
  /** Zero where the file system does not tell; such a stamp never settles. */
  readonly ctimeMs: number
}

/**
 * On Windows, a disk without ctimes such as FAT gives the time zero, which Node turns into one fixed day in 2009. No
 * real ctime is that old, since copying or unpacking a file gives it a new one.
 */
const earliestCtime = Date.UTC(2010, 0)

/** Kernels stamp files from a clock that ticks every 1 to 16 ms. Whole seconds mean a disk that may tick every 2 s. */
export const hasSettled = (ctimeMs: number, now: number): boolean =>
  ctimeMs > earliestCtime && now - ctimeMs > (ctimeMs % 1000 === 0 ? 2025 : 25)

export const same = (one: Identity, other: Identity): boolean =>
  one.ctimeMs === other.ctimeMs && one.mtimeMs === other.mtimeMs && one.size === other.size && one.ino === other.ino

export const proves = (remembered: Stamp | undefined, current: Identity): boolean =>
  remembered !== undefined && remembered.settled && same(remembered, current)

/** Proves nothing any more, but still tells which entry it was and its mode. */
export const unsettled = (stamp: Stamp | undefined): Stamp | undefined => stamp && { ...stamp, settled: false }

/** Whether its owner lacks a right that a build needs. Windows gives folders no executable bit, but writing is enough there. */
export const isLocked = ({ kind, mode }: Stamp): boolean =>
  (mode & 0o600) !== 0o600 || (kind === "folder" && (mode & 0o100) === 0 && process.platform !== "win32")

/** The mode that gives a folder's owner all rights to it. */
export const unlocked = ({ mode }: Stamp): number => (mode & 0o7777) | 0o700

/** Stamps are stored as rows of this many numbers, so that thousands can be checked without being decoded. */
export const rowWidth: number = 5

export interface Rows {
  readonly count: number
  readonly stamps: Float64Array
  readonly pathAt: (row: number) => string
}

export const allPaths = ({ count, pathAt }: Rows): Array<string> =>
  Array.from({ length: count }, (_, row) => pathAt(row))

export const writeRow = (rows: Float64Array, index: number, stamp: Stamp | undefined): void => {
  if (stamp === undefined) return
  const at = index * rowWidth
  rows[at] = stamp.settled ? stamp.ctimeMs : 0
  rows[at + 1] = stamp.mtimeMs
  rows[at + 2] = stamp.size
  rows[at + 3] = stamp.ino
  rows[at + 4] = stamp.mode
}

export const readRow = (rows: Float64Array, index: number, kind: Stamp["kind"]): Stamp | undefined => {
  const at = index * rowWidth
  const ctimeMs = rows[at]!
  const mode = rows[at + 4]!
  if (mode === 0) return undefined
  return {
    kind,
    ctimeMs,
    mtimeMs: rows[at + 1]!,
    size: rows[at + 2]!,
    ino: rows[at + 3]!,
    mode,
    nlink: 1,
    settled: ctimeMs > 0
  }
}

/** `proves`, for a stamp that is still in its row. */
export const rowProves = (rows: Float64Array, index: number, current: Identity): boolean => {
  const at = index * rowWidth
  return (
    current.ctimeMs > 0 &&
    rows[at] === current.ctimeMs &&
    rows[at + 1] === current.mtimeMs &&
    rows[at + 2] === current.size &&
    rows[at + 3] === current.ino
  )
}

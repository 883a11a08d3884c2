/** The part of a mode that a copy keeps. */

export interface Permissions {
  readonly executable: boolean
  /** The read bits of the group and of others that the entry lacks, though the umask would allow them. */
  readonly withheld: number
}

export const ordinary: Permissions = { executable: false, withheld: 0 }

export const fromMode = (mode: number, umask: number): Permissions => ({
  executable: (mode & 0o100) !== 0,
  withheld: ~mode & ~umask & 0o044
})

/** Whoever may not read a copy may do nothing else with it either. */
export const toMode = ({ executable, withheld }: Permissions): number =>
  (executable ? 0o777 : 0o666) & ~(withheld | (withheld >> 1) | (withheld >> 2))

export const folderMode = (withheld: number, umask: number): number => toMode({ executable: true, withheld }) & ~umask

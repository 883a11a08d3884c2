/** The project's sources as they flow through the graph: the first steps' value, which transforms then change. */
import * as Files from "../files/Files.ts"
import type { BuildError } from "../report/Errors.ts"
import type { Warning } from "../report/Warning.ts"

/** One folder of skills: from `skills.dirs` or `skills.from`. */
export interface SkillsFolder {
  /** Its name in reports. */
  readonly label: string
  readonly nested: boolean
  /** True for `skills.dirs`, among which the earlier wins. Anywhere else a clash is an error. */
  readonly canShadow: boolean
}

export interface Sources {
  /** Holds `tools/`, `app/`, and each skills folder under its number, as in `skills/0/`. */
  readonly files: Files.Files
  readonly folders: ReadonlyArray<SkillsFolder>
  /** What could not be read. It is reported with all else that is wrong with the skills. */
  readonly problems: ReadonlyArray<BuildError>
}

export const placeOf = (dir: number): string => `skills/${dir}`

export const skillsIn = ({ files }: Sources, dir: number): Files.Files => Files.within(files, placeOf(dir))

/** An entry of one of the skills folders. */
export interface Place {
  readonly dir: number
  readonly path: string
}

/** Skills on their way to `checkDuplicates`, with all that was found wrong so far. */
export interface Findings<S> {
  /** Sorted by path. */
  readonly skills: ReadonlyArray<S>
  readonly sources: Sources
  /** What is not copied, since an earlier skills folder has it too. */
  readonly shadowed: ReadonlyArray<Place>
  readonly problems: ReadonlyArray<BuildError>
  /** Those of the latest workflow alone. */
  readonly warnings: ReadonlyArray<Warning>
}

/** The project's lockfile. It tells of changes to installed packages that their versions do not, such as patches. */
import * as path from "node:path"
import type * as Digest from "../../disk/Digest.ts"
import { lockfileNames } from "../../engine/LooseFiles.ts"
import { absent } from "../../engine/Reads.ts"
import { upFrom } from "../paths.ts"
import { digestOfFile } from "../record/observe.ts"

/** Those in the nearest folder that has any. `onFile` hears of each place that is tried. */
export const lockfiles = (folder: string, onFile: (file: string) => void): Array<readonly [string, Digest.Digest]> => {
  for (const above of upFrom(folder)) {
    const found = lockfileNames.flatMap((name) => {
      const file = path.join(above, name)
      onFile(file)
      const digest = digestOfFile(file)
      return digest === absent ? [] : [[file, digest] as const]
    })
    if (found.length > 0) return found
  }
  return []
}

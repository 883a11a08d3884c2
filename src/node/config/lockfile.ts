/** The project's lockfile, which stands for the code of all installed packages. */
import * as path from "node:path"
import type * as Digest from "../../disk/Digest.ts"
import { upFrom } from "../paths.ts"
import { absent, digestAsLoaded } from "./Compiled.ts"

const names = ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"]

/** Those in the nearest folder that has any. `onFile` hears of each place that is tried. */
export const lockfiles = (folder: string, onFile: (file: string) => void): Array<readonly [string, Digest.Digest]> => {
  for (const above of upFrom(folder)) {
    const found = names.flatMap((name) => {
      const file = path.join(above, name)
      onFile(file)
      const digest = digestAsLoaded(file)
      return digest === absent ? [] : [[file, digest] as const]
    })
    if (found.length > 0) return found
  }
  return []
}

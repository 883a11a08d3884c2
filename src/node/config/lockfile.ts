/** The project's lockfile, which stands for the code of all installed packages. */
import * as path from "node:path"
import * as Digest from "../../disk/Digest.ts"
import { upFrom } from "../cacheFiles.ts"
import { absent, digestOfFile } from "./Compiled.ts"

const names = ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"]

const firstSeen = new Map<string, Digest.Digest>()

/**
 * A process keeps the packages that it has loaded, whatever is installed afterwards. So a lockfile that changed under
 * it gets a digest which no new process would give, and results of the old code never pass for the new one's.
 */
const digestOf = (file: string): Digest.Digest => {
  const digest = digestOfFile(file)
  if (digest === absent) return absent
  const first = firstSeen.get(file) ?? digest
  firstSeen.set(file, first)
  return first === digest ? digest : Digest.of(first + digest)
}

/** Those in the nearest folder that has any. `onFile` hears of each place that is tried. */
export const lockfiles = (folder: string, onFile: (file: string) => void): Array<readonly [string, Digest.Digest]> => {
  for (const above of upFrom(folder)) {
    const found = names.flatMap((name) => {
      const file = path.join(above, name)
      onFile(file)
      const digest = digestOf(file)
      return digest === absent ? [] : [[file, digest] as const]
    })
    if (found.length > 0) return found
  }
  return []
}

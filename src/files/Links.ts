/** Where a link in a source may lead. A downloaded skill must not be able to pull a secret into the app. */
import { UnsafeSymlink } from "../report/Errors.ts"
import { contains, partsOf } from "../disk/paths.ts"
import type { Platform } from "../disk/Platform.ts"

/** Agents keep their skills in `.<agent>/skills/`, and pnpm its packages in `node_modules/.pnpm/`. */
const passesDotName = (parts: ReadonlyArray<string>): boolean =>
  parts.some(
    (part, index) =>
      part.startsWith(".") &&
      parts[index + 1] !== "skills" &&
      !(part === ".pnpm" && parts[index - 1] === "node_modules")
  )

/** Judges real paths only, so it makes no difference how many links lie on the way. */
export const vetTarget =
  ({ label }: Platform, allowed: ReadonlyArray<string>, outDir: string) =>
  (real: string, file: string): UnsafeSymlink | undefined => {
    const unsafe = (reason: UnsafeSymlink["reason"]) => new UnsafeSymlink({ file, target: label(real), reason })
    if (contains(outDir, real)) return unsafe("outDir")
    const ways = allowed.filter((folder) => contains(folder, real)).map((folder) => partsOf(real.slice(folder.length)))
    if (ways.length === 0) return unsafe("outside")
    return ways.every(passesDotName) ? unsafe("hidden") : undefined
  }

/** Where a link in a source may lead. A downloaded skill must not be able to pull a secret into the app. */
import * as Effect from "effect/Effect"
import { type IoFailed, UnsafeSymlink } from "../report/Errors.ts"
import { contains, join, partsOf } from "./paths.ts"
import { upFromRoot, type Platform } from "./Platform.ts"

/** The nearest folder at or above the root with a `.git`, else the root. */
export const findWorkspace = (platform: Platform): Effect.Effect<string, IoFailed> =>
  Effect.gen(function* () {
    for (const folder of upFromRoot(platform)) {
      if ((yield* platform.stat(join(folder, ".git"))) !== undefined) return folder
    }
    return platform.root
  })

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

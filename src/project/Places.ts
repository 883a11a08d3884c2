/** Where the outputs of `inProject` steps really lie, and where none may. */
import * as Effect from "effect/Effect"
import * as Ledger from "../destination/Ledger.ts"
import { contains, fold, overlap, partsOf } from "../disk/paths.ts"
import type { Vertex } from "../engine/Plan.ts"
import { InvalidConfig } from "../report/Errors.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import type { Settings } from "./Settings.ts"

/** For each step, from each declared output to its real path from the root. */
export type Places = ReadonlyMap<string, ReadonlyMap<string, string>>

/** Why nothing may be written at the real path `real`. */
export const objection = (
  { cache, file, outDir, platform, sourceFolders }: Settings,
  real: string
): string | undefined => {
  const path = platform.label(real)
  const source = sourceFolders.find((folder) => overlap(fold(folder), fold(real)))
  if (!contains(platform.root, real) || real === platform.root) return "lies outside the root"
  if (source !== undefined) return `overlaps the source ${platform.label(source)}`
  if (partsOf(fold(path)).includes(".git")) return "lies in .git"
  if (overlap(outDir, real) || overlap(cache.dir, real)) return "overlaps the outDir or the cache"
  return [Ledger.fileName, file].some((own) => own !== undefined && fold(own) === fold(path))
    ? "is one of bxagents' own files"
    : undefined
}

export const locate = Effect.fnUntraced(function* (
  settings: Settings,
  steps: ReadonlyArray<Vertex>
): Effect.fn.Return<Places, Failure> {
  const { file, platform } = settings
  const places = new Map<string, Map<string, string>>()
  const errors: Array<InvalidConfig> = []
  for (const { name, outputs } of steps.filter((step) => step.inProject)) {
    places.set(name, new Map())
    for (const output of outputs) {
      const real = yield* platform.locate(platform.resolve(output))
      const problem = objection(settings, real)
      places.get(name)!.set(output, platform.label(real))
      if (problem === undefined) continue
      errors.push(
        new InvalidConfig({
          file,
          key: `steps[${JSON.stringify(name)}].outputs`,
          reason: `With \`inProject\`, ${output} ${problem}. Give another place.`
        })
      )
    }
  }
  return yield* Effect.as(refuse(errors), places)
})

/** Finds the folders that `skills.from` names. */
import * as Effect from "effect/Effect"
import { bare, join, nameOf, parentOf } from "../disk/paths.ts"
import { namesIn, type Platform, upFrom } from "../disk/Platform.ts"
import { Watcher } from "../disk/Watcher.ts"
import { normalOutput } from "../engine/Options.ts"
import { InvalidConfig } from "../report/Errors.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import { didYouMean } from "../report/wording.ts"
import type { DiskSkills, MadeSkills } from "../skills/readSources.ts"
import type { Validated } from "./ConfigSchema.ts"

const tidy = (path: string) => bare(normalOutput(path))

export const resolve = Effect.fnUntraced(function* (
  platform: Platform,
  from: Validated["from"],
  file: string | undefined,
  nestedByDefault: boolean
): Effect.fn.Return<Array<DiskSkills | MadeSkills>, Failure> {
  const watcher = yield* Watcher
  const exists = (path: string) => (
    watcher.path(path),
    Effect.map(platform.statTarget(path), (stamp) => stamp !== undefined)
  )
  const found: Array<DiskSkills | MadeSkills> = []
  const errors: Array<InvalidConfig> = []

  for (const { key, source } of from) {
    if ("name" in source) {
      found.push(
        ...source.outputs!.filter((output) => output.endsWith("/")).map((output) => ({ step: source.name, output }))
      )
      continue
    }
    const { dir, nested = nestedByDefault, pick, rename = {} } = source
    const wanted = dir ?? source.package!
    const places =
      dir === undefined
        ? upFrom(platform, platform.root).map((folder) => join(folder, `node_modules/${wanted}`))
        : [platform.resolve(dir)]
    const [place] = yield* Effect.filter(places, exists)
    const path = place && (dir === undefined ? join(place, "skills") : place)
    if (path !== undefined && (yield* exists(path))) {
      const choice = {
        file,
        key,
        pick: pick?.map(tidy),
        rename: Object.fromEntries(Object.entries(rename).map(([old, name]) => [tidy(old), name]))
      }
      found.push({ label: platform.label(path), path, nested, choice })
    } else if (place !== undefined) {
      errors.push(
        new InvalidConfig({
          file,
          key,
          reason: `The package ${wanted} has no skills/ folder. Name the folder that has its skills, with \`dir\`.`
        })
      )
    } else {
      const siblings = (yield* Effect.forEach(places, (other) => namesIn(platform, parentOf(other)))).flat()
      const mend = didYouMean(
        nameOf(bare(wanted)),
        siblings,
        dir === undefined ? "Install it." : "Make it, or mend the path."
      )
      errors.push(
        new InvalidConfig({
          file,
          key,
          reason: `There is no ${dir === undefined ? "installed package" : "folder"} ${wanted}. ${mend}`
        })
      )
    }
  }
  return yield* Effect.as(refuse(errors), found)
})

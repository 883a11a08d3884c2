/** Where the outputs of `inProject` steps really lie, and which files in the project no step has any more. */
import * as Effect from "effect/Effect"
import * as Destination from "../destination/Destination.ts"
import { inProject } from "../destination/inProject.ts"
import * as Ledger from "../destination/Ledger.ts"
import { bare, contains, fold, overlap, partsOf } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import { sharedOwner } from "../disk/State.ts"
import type { Vertex } from "../engine/Plan.ts"
import * as Files from "../files/Files.ts"
import * as TreeDiff from "../files/TreeDiff.ts"
import { InvalidConfig } from "../report/Errors.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import type { Settings } from "./Settings.ts"

/** For each step, from each declared output to its real path from the root. */
export type Places = ReadonlyMap<string, ReadonlyMap<string, string>>

/** Why nothing may be written at the real path `real`. */
const objection = ({ cache, file, outDir, platform, sourceFolders }: Settings, real: string): string | undefined => {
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

/** Moves each output to where its links lead. Two that lead to one place must be equal there. */
const atRealPaths = Effect.fnUntraced(function* (files: Files.Files, places: ReadonlyMap<string, string>) {
  if ([...places].every(([output, real]) => bare(output) === real)) return files
  const parts: Array<Files.Files> = []
  for (const [output, real] of places) {
    const part = Files.moved(files, bare(output), real)
    if (!parts.some(({ tree }) => TreeDiff.missing(part.tree, tree).length === 0)) parts.push(part)
  }
  const merged = Files.merge(parts)
  return yield* Effect.as(refuse(merged.conflicts), merged.files)
})

type Listed = Array<[config: string, step: string, places: Array<string>]>

/** Each step in the list, with the places of its files that lie outside of what a step of that name declares now. */
const listedSteps = Effect.fnUntraced(function* (settings: Settings, places: Places) {
  const { platform, state } = yield* Run
  const id = yield* Ledger.id
  const declared = new Map([...places].map(([name, own]) => [name, [...own.values()]]))
  const key = [id, [...declared], settings.sourceFolders.map(platform.label), settings.file]
  const known = id === "" ? [] : state.getJson<Listed>(`${sharedOwner}ledger`, "steps", key)
  if (known !== undefined) return known

  const found = new Map<string, Listed[number]>()
  for (const { config, path, step } of (yield* Effect.fromResult(Ledger.decode(yield* Ledger.read))).lines) {
    const owner = `${config}\0${step}`
    const [, , former] = found.get(owner) ?? found.set(owner, [config, step, []]).get(owner)!
    const holds = (place: string) => contains(place, path)
    if (declared.get(step)?.some(holds) === true || former.some(holds)) continue
    // A few folders are cheaper to look through than thousands of single paths.
    const place = [partsOf(path).slice(0, 2).join("/"), path].find(
      (other) => objection(settings, platform.resolve(other)) === undefined
    )
    if (place !== undefined) former.push(place)
  }
  state.setJson(`${sharedOwner}ledger`, "steps", [...found.values()], key)
  return [...found.values()]
})

/** The listed steps that this config answers for: its own, and those of config files that are gone. */
const inherited = Effect.fnUntraced(function* (settings: Settings, places: Places) {
  const { file = "", platform } = settings
  return yield* Effect.filter(yield* listedSteps(settings, places), ([config]) =>
    config === file || config === ""
      ? Effect.succeed(config === file)
      : Effect.map(platform.stat(platform.resolve(config)), (found) => found === undefined)
  )
})

export interface Options {
  readonly settings: Settings
  readonly places: Places
  readonly onlyChecks: boolean
}

export const syncStep = Effect.fnUntraced(function* (
  { onlyChecks, places, settings }: Options,
  request: Destination.Request
): Effect.fn.Return<Destination.Synced, Failure, Destination.Services> {
  const own = places.get(request.step) ?? new Map<string, string>()
  const [config, { step }] = [settings.file ?? "", request]
  const listed = yield* inherited(settings, places)
  const formerConfigs = [...new Set(listed.map(([other]) => other))].filter((other) => other !== config)
  const former = listed.flatMap(([, name, earlier]) => (name === step ? earlier : []))
  const owner = { config, formerConfigs, step, places: [...new Set([...own.values(), ...former])] }
  return yield* Destination.sync(yield* inProject(owner, onlyChecks), {
    ...request,
    // A check leaves files as they are that a build would still rewrite, so it must not count as one.
    id: JSON.stringify([request.id, config, formerConfigs, onlyChecks]),
    files: Effect.flatMap(request.files, (files) => atRealPaths(files, own))
  })
})

/** Removes the files of the steps that the config no longer has in the project. */
export const removeOrphans = Effect.fnUntraced(function* (
  options: Options
): Effect.fn.Return<void, Failure, Destination.Services> {
  for (const [, step] of yield* inherited(options.settings, options.places)) {
    if (!options.places.has(step)) yield* syncStep(options, Destination.requestFor(step, Files.empty))
  }
})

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

/** For each step in the list, the places of its files that lie outside of what it declares now. */
const formerPlaces = Effect.fnUntraced(function* (settings: Settings, places: Places) {
  const { platform, state } = yield* Run
  const config = settings.file ?? ""
  const id = yield* Ledger.id
  const key = [
    id,
    config,
    [...places].map(([name, own]) => [name, [...own.values()]]),
    settings.sourceFolders.map(platform.label)
  ]
  const known = id === "" ? [] : state.getJson<Array<[string, Array<string>]>>(`${sharedOwner}ledger`, "former", key)
  if (known !== undefined) return new Map(known)

  const former = new Map<string, Set<string>>()
  const declared = new Map([...places].map(([name, own]) => [name, [...own.values()]]))
  const { lines } = yield* Effect.fromResult(Ledger.decode(yield* Ledger.read))
  for (const { path, step } of lines.filter((line) => line.config === config)) {
    if (declared.get(step)?.some((place) => contains(place, path)) === true) continue
    // A few folders are cheaper to look through than thousands of single paths.
    const place = [partsOf(path).slice(0, 2).join("/"), path].find(
      (other) => objection(settings, platform.resolve(other)) === undefined
    )
    former.set(step, (former.get(step) ?? new Set()).add(place ?? ""))
  }
  const found = [...former].map(([step, own]): [string, Array<string>] => [
    step,
    [...own].filter((place) => place !== "")
  ])
  state.setJson(`${sharedOwner}ledger`, "former", found, key)
  return new Map(found)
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
  const former = (yield* formerPlaces(settings, places)).get(request.step) ?? []
  const destination = yield* inProject(
    { config: settings.file ?? "", step: request.step, places: [...new Set([...own.values(), ...former])] },
    onlyChecks
  )
  // A check leaves files as they are that a build would still rewrite, so it must not count as one.
  return yield* Destination.sync(destination, {
    ...request,
    id: request.id + onlyChecks,
    files: Effect.flatMap(request.files, (files) => atRealPaths(files, own))
  })
})

/** Removes the files of the steps that the config no longer has in the project. */
export const removeOrphans = Effect.fnUntraced(function* (
  options: Options
): Effect.fn.Return<void, Failure, Destination.Services> {
  for (const step of (yield* formerPlaces(options.settings, options.places)).keys()) {
    if (!options.places.has(step)) yield* syncStep(options, Destination.requestFor(step, Files.empty))
  }
})

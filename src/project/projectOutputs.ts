/** Lands the outputs of `inProject` steps, and removes the files in the project that no step has any more. */
import * as Effect from "effect/Effect"
import * as Destination from "../destination/Destination.ts"
import { inProject } from "../destination/inProject.ts"
import * as Ledger from "../destination/Ledger.ts"
import { bare, contains, partsOf } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import { sharedOwner } from "../disk/State.ts"
import * as Files from "../files/Files.ts"
import * as TreeDiff from "../files/TreeDiff.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import { objection, type Places } from "./Places.ts"
import type { Settings } from "./Settings.ts"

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

/** The steps that have lines which this config does not expect, each with the places that it no longer declares. */
const listedSteps = Effect.fnUntraced(function* (settings: Settings, places: Places) {
  const { platform, state } = yield* Run
  const id = yield* Ledger.id
  const declared = new Map([...places].map(([name, own]) => [name, [...own.values()]]))
  const key = [id, [...declared], settings.sourceFolders.map(platform.label), settings.file]
  const known = id === "" ? [] : state.getJson<Listed>(`${sharedOwner}ledger`, "steps", key)
  if (known !== undefined) return known

  const expected = [...declared].map(([step, own]) => Ledger.selecting(own, { config: settings.file ?? "", step }))
  const others = Ledger.decode(yield* Ledger.read, (text) => !expected.some((selects) => selects(text)))
  const found = new Map<string, Listed[number]>()
  for (const { config, path, step } of (yield* Effect.fromResult(others)).lines) {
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

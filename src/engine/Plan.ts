/** The shape of a graph of steps: what is wrong with it, what a selection takes, and the order. It runs nothing. */
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import { contains, fold } from "../disk/paths.ts"
import { type BuildError, DuplicateStep, OutputConflict, type StepCycle, UnknownStep } from "../report/Errors.ts"
import { suggest } from "../report/wording.ts"
import type { Options } from "./Options.ts"

export interface Vertex {
  readonly name: string
  /** The names of the steps that it is keyed on, by key. */
  readonly needs: Readonly<Record<string, string>>
  /** The names of the steps that it only waits for. */
  readonly after: ReadonlyArray<string>
  readonly outputs: ReadonlyArray<string>
  /** True if the outputs lie in the root, and not in the outDir. */
  readonly inProject: boolean
}

export const nameOf = (reference: string | { readonly name: string }): string =>
  typeof reference === "string" ? reference : reference.name

export const vertexOf = ({ after = [], each, inProject = false, name, needs = {}, outputs = [] }: Options): Vertex => {
  const names = Record.map(needs, nameOf)
  // No key of `needs` can start as this one does.
  if (each !== undefined && each !== "inputs") names["\0each"] = nameOf(each)
  return { name, needs: names, after: after.map(nameOf), outputs, inProject }
}

/** The names of all steps that have to succeed first. */
export const awaited = ({ after, needs }: Pick<Vertex, "needs" | "after">): Array<string> => {
  const names = Object.values(needs)
  for (const name of after) names.push(name)
  return names.length > 1 ? [...new Set(names)] : names
}

export interface Plan<V extends Vertex = Vertex> {
  /** Each after its needs, and otherwise as given. */
  readonly steps: ReadonlyArray<V>
  /** One for each knot of steps. */
  readonly cycles: ReadonlyArray<StepCycle>
}

/** Most configs list each step after its needs, and so need nothing loaded to sort them. */
export const make = <V extends Vertex>(steps: ReadonlyArray<V>): Effect.Effect<Plan<V>> => {
  const earlier = new Set<string>()
  return steps.every((step) => awaited(step).every((name) => earlier.has(name)) && earlier.add(step.name))
    ? Effect.succeed({ steps, cycles: [] })
    : Effect.promise(async () => (await import("./asGraph.ts")).toPlan(steps))
}

const duplicates = (steps: ReadonlyArray<Vertex>): Array<DuplicateStep> => {
  const seen = new Set<string>()
  const repeated = steps.filter(({ name }) => seen.size === seen.add(name).size).map(({ name }) => name)
  return [...new Set(repeated)].map((name) => new DuplicateStep({ name }))
}

const unknowns = (steps: ReadonlyArray<Vertex>, targets: ReadonlyArray<string>): Array<UnknownStep> => {
  const names = new Set(steps.map(({ name }) => name))
  const errors: Array<UnknownStep> = []
  const check = (wanted: ReadonlyArray<string>, neededBy?: string) => {
    for (const name of wanted)
      if (!names.has(name)) errors.push(new UnknownStep({ name, neededBy, suggestion: suggest(name, [...names]) }))
  }
  check(targets)
  for (const step of steps) check(awaited(step), step.name)
  return errors
}

/** Letter case is ignored, so that a config that works on one disk works on all. */
const overlaps = (
  steps: ReadonlyArray<Vertex>,
  outputsOf: (step: Vertex) => ReadonlyArray<string>
): Array<OutputConflict> => {
  const claims = steps
    .flatMap((step) =>
      outputsOf(step).map((output) => ({
        name: step.name,
        output,
        path: `${step.inProject}/${fold(output).replace(/\/?$/, "/")}`
      }))
    )
    .toSorted((a, b) => (a.path < b.path ? -1 : Number(a.path > b.path)))
  const conflicts: Array<OutputConflict> = []
  // In this order, all that lies in a folder follows it directly.
  let outer: (typeof claims)[number] | undefined
  for (const claim of claims) {
    if (outer === undefined || !contains(outer.path, claim.path)) outer = claim
    else if (outer.name !== claim.name) {
      conflicts.push(new OutputConflict({ output: claim.output, owners: [ownerOf(outer), ownerOf(claim)] }))
    }
  }
  return conflicts
}

/** A step as the owner of an output. */
export const ownerOf = ({ name }: { readonly name: string }): string => `step "${name}"`

/** All that makes the graph, or the request for `targets`, unsafe to run. `outputsOf` gives where a step really writes. */
export const problems = (
  plan: Plan,
  targets: ReadonlyArray<string>,
  outputsOf: (step: Vertex) => ReadonlyArray<string>
): Array<BuildError> => [
  ...duplicates(plan.steps),
  ...unknowns(plan.steps, targets),
  ...plan.cycles,
  ...overlaps(plan.steps, outputsOf)
]

/** The named steps and all that they need. One pass is enough, here and below, since a plan is in order. */
export const withNeeds = ({ steps }: Plan, names: Iterable<string>): Set<string> => {
  const found = new Set(names)
  for (const step of steps.toReversed()) if (found.has(step.name)) for (const name of awaited(step)) found.add(name)
  return found
}

/** The named steps and all that need them. */
export const withDependents = ({ steps }: Plan, names: Iterable<string>): Set<string> => {
  const found = new Set(names)
  for (const step of steps) if (awaited(step).some((name) => found.has(name))) found.add(step.name)
  return found
}

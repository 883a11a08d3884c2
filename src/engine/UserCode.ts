/** What users' steps and transforms have in common: the facts that they are keyed on, and what their code is given. */
import * as Effect from "effect/Effect"
import * as Digest from "../disk/Digest.ts"
import * as Tree from "../files/Tree.ts"
import type { Failure } from "../report/Failure.ts"
import type * as Call from "./Call.ts"
import type { Outcome, Turn } from "./Definition.ts"
import * as Folders from "./Folders.ts"
import type { Facts } from "./Freshness.ts"
import * as Inputs from "./Inputs.ts"
import type { Precautions } from "./Items.ts"
import type { Options } from "./Options.ts"
import { nameOf } from "./Plan.ts"
import * as Reads from "./Reads.ts"
import { ownCopy } from "./Result.ts"
import { Session } from "./Session.ts"
import * as Variables from "./Variables.ts"
import type { Services } from "./Work.ts"

export interface UserStep {
  readonly options: Options
  /** The digests of the config's code and packages, where a config file defines the step. */
  readonly code: Reads.Digests | undefined
}

/** What all calls of a step's code share. */
export interface Provisions {
  /** The needs' values, by key. */
  readonly values: Readonly<Record<string, unknown>>
  readonly supplies: Call.Given["supplies"]
  readonly inputs: ReadonlySet<string>
}

/** A user's step in one run. */
export interface UserCode extends Precautions<Services> {
  readonly options: Options
  readonly facts: Pick<Facts, "setup" | "inputs">
  /** Why it cannot be skipped, if it cannot. */
  readonly always: string | undefined
  readonly inputs: Inputs.Matches
  /** Those that `env` and `passEnv` name. */
  readonly variables: Variables.Environment
  /** Covers what all of its items depend on. */
  readonly shared: Digest.Digest
  /** Worked out when the code is first called. */
  readonly provisions: Effect.Effect<Provisions, Failure, Services>
}

/** Whether each item depends on all inputs, or only on the one that it is. */
export type KeyedOn = "all inputs" | "own input"

const newSupply = Effect.fnUntraced(function* ({ files: get, folder: own, isBulky = false }: Outcome) {
  const files = yield* get
  const folder = own === undefined ? yield* Folders.holding(() => files) : Folders.existing(own)
  return (yield* Session).supplies.getOrInsert(get, { files: () => files, folder, isBulky })
})

const provide = Effect.fnUntraced(function* (
  { command, finish, needs = {} }: Options,
  { outcomeOf }: Turn,
  inputs: Inputs.Matches
): Effect.fn.Return<Provisions, Failure, Services> {
  const session = yield* Session
  yield* session.startRecording
  const values: Record<string, unknown> = {}
  const supplies: Array<readonly [string, Call.Supply]> = []
  for (const [key, need] of Object.entries(needs)) {
    const outcome = outcomeOf(nameOf(need))
    if (command === undefined || finish !== undefined) values[key] = ownCopy(yield* outcome.value)
    supplies.push([key, session.supplies.get(outcome.files) ?? (yield* newSupply(outcome))])
  }
  return { values, supplies, inputs: new Set(inputs.map(([path]) => path)) }
})

const setupOf = (
  { code, options }: UserStep,
  declared: Variables.Environment,
  loaded: Reads.Notes | undefined
): Reads.Digests => {
  const { command, exact = false, name, passEnv = [], version } = options
  const references = [
    Object.entries(options.needs ?? {}).map(([key, need]) => [key, nameOf(need)]),
    options.each && nameOf(options.each)
  ]
  const definition = [version, command, options.inputs, options.outputs, options.env, options.files, exact, references]
  const versionIsAll = exact && version !== undefined
  const counts = (read: string) =>
    !(versionIsAll && /^(package|module) /.test(read)) &&
    !(exact && read.startsWith(Reads.assumed)) &&
    !(read.startsWith("variable ") && Variables.matches(passEnv, read.slice("variable ".length)))
  return [
    ...(versionIsAll ? [] : (code ?? [])),
    ...[...(loaded?.reads ?? [])]
      .filter(([read]) => counts(read))
      .map(([read, digest]) => [Reads.inWords(read) + (read.startsWith("probe ") ? " " : ""), digest] as const),
    ["its definition", Digest.ofJson(definition)],
    ...Object.entries(declared).map(([key, value]) => [`$${key}`, Digest.ofJson([name, key, value])] as const),
    ...(command === undefined ? [] : [["the platform", `${process.platform}-${process.arch}`] as const])
  ]
}

const verify = Effect.fnUntraced(function* (
  { inputs: patterns = [], key: keyOf, name }: Options,
  { outcomeOf, step }: Turn,
  before: Inputs.Matches,
  keyedOn: KeyedOn,
  isOpaque: boolean
): Effect.fn.Return<(key: string) => boolean, Failure, Services> {
  for (const need of isOpaque ? Object.values(step.needs) : []) {
    const { holds } = outcomeOf(need)
    if (holds !== undefined && !(yield* holds)) return () => false
  }
  const touched =
    patterns.length === 0 ? new Set() : Inputs.touched(before, (yield* Inputs.observe(name, patterns)).files)
  if (touched.size === 0) return () => true
  // Only an item that is keyed on its own input, and whose input is untouched, still holds.
  const keys = new Set(keyedOn === "own input" && keyOf === undefined ? before.map(([path]) => path) : [])
  return (key) => keys.has(key) && !touched.has(key)
})

const whyAlways = ({ code, options }: UserStep, declares: boolean): string | undefined => {
  if (!declares) return "it declares no inputs"
  return code === undefined && options.version === undefined
    ? "it has no `version` and is not from a config file"
    : undefined
}

/** `declares` says that the step has declared what it depends on. */
export const prepare = Effect.fnUntraced(function* (
  step: UserStep,
  turn: Turn,
  { declares, keyedOn }: { readonly declares: boolean; readonly keyedOn: KeyedOn }
): Effect.fn.Return<UserCode, Failure, Services> {
  const { concurrency, environment, recorder } = yield* Session
  const { options } = step
  const { env = [], inputs: patterns = [], name, needs = {}, passEnv = [] } = options
  const declared = Variables.pick(environment, env)
  const always = whyAlways(step, declares)
  const { emptyFolders, files: inputs } = patterns.length === 0 ? Inputs.none : yield* Inputs.observe(name, patterns)
  const facts = {
    setup: always === undefined ? setupOf(step, declared, recorder?.loaded) : [],
    inputs: inputs
      .map(([path, file]) => [path, Tree.signature(file)] as const)
      .concat(emptyFolders.map((path) => [`${path}/`, ""]))
  }
  const needDigests = () => Object.values(needs).map((need) => turn.outcomeOf(nameOf(need)).digest)

  return {
    options,
    facts,
    always,
    inputs,
    variables: Object.assign(Variables.pick(environment, passEnv), declared),
    shared:
      always === undefined ? Digest.ofJson([facts.setup, keyedOn === "all inputs" && facts.inputs, needDigests()]) : "",
    provisions: yield* Effect.cached(provide(options, turn, inputs)),
    concurrency: options.concurrency ?? concurrency,
    warnings: patterns.length === 0 ? undefined : Inputs.unmatched(name, patterns, inputs),
    verify: always === undefined ? (isOpaque) => verify(options, turn, inputs, keyedOn, isOpaque) : undefined
  }
})

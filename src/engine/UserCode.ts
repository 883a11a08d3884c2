/** What users' steps and transforms have in common: the facts that they are keyed on, and how their code is run. */
import * as Cause from "effect/Cause"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Scope from "effect/Scope"
import * as Digest from "../disk/Digest.ts"
import { Held } from "../disk/Lock.ts"
import * as Tree from "../files/Tree.ts"
import { type Failure, failureOf } from "../report/Failure.ts"
import type { Warning } from "../report/Warning.ts"
import * as Call from "./Call.ts"
import type { Outcome, Turn } from "./Definition.ts"
import { awaitReturned, errorsIn } from "./failures.ts"
import * as Folders from "./Folders.ts"
import type { Facts } from "./Freshness.ts"
import * as Inputs from "./Inputs.ts"
import type { Items, Job, Made } from "./Items.ts"
import type { Options } from "./Options.ts"
import { nameOf } from "./Plan.ts"
import * as Reads from "./Reads.ts"
import { ownCopy } from "./Result.ts"
import { masking, maskWithin } from "./Secrets.ts"
import { Session } from "./Session.ts"
import * as Variables from "./Variables.ts"
import type { Services } from "./Work.ts"

export interface UserStep {
  readonly options: Options
  /** The digests of the config's code and packages, where a config file defines the step. */
  readonly code: Reads.Digests | undefined
}

/** One call of the code, with all its tries. */
export interface Request extends Job {
  /** How errors name the item. */
  readonly item?: string | undefined
  /** Absent for the step's command. */
  readonly run: ((context: unknown) => unknown) | undefined
  readonly more?: object
  readonly supply?: Call.Supply | undefined
  /** Those of the inputs that this call is keyed on, where it is not all. */
  readonly inputs?: ReadonlyArray<string> | undefined
}

export interface UserCode {
  readonly facts: Pick<Facts, "setup" | "inputs">
  readonly always: string | undefined
  readonly inputs: Inputs.Matches
  /** The part of `Items` that is the same for all users' code. */
  readonly items: Pick<Items<Services>, "shared" | "concurrency" | "runUsersCode" | "verify" | "warnings">
  readonly call: (
    request: Request
  ) => Effect.Effect<Omit<Made, "result"> & { readonly value: unknown }, Failure, Services>
}

const supplies = new WeakMap<Outcome["files"], Call.Supply>()

/** All steps that need one outcome share its folder. */
const supplyOf = Effect.fnUntraced(function* ({ files: get, folder: own, isBulky = false }: Outcome) {
  if (!supplies.has(get)) {
    const files = yield* get
    const folder =
      own === undefined
        ? yield* Folders.holding(() => files)
        : { path: own, use: () => own, make: Effect.succeed(own), isMade: () => true }
    supplies.set(get, { files: () => files, folder, isBulky })
  }
  return supplies.get(get)!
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

/** `isSkippable` says that the step has declared what it depends on. The scope ends with the step. */
export const prepare = Effect.fnUntraced(function* (
  step: UserStep,
  turn: Turn,
  { isSkippable: declares, keyedOn }: { readonly isSkippable: boolean; readonly keyedOn: "all inputs" | "own input" }
): Effect.fn.Return<UserCode, Failure, Services | Scope.Scope> {
  const { concurrency, environment, guard, heldLocks, looseFiles, recorder, services } = yield* Session
  const { code, options } = step
  const {
    command,
    env = [],
    exact = false,
    inputs: patterns = [],
    name,
    outputs = [],
    passEnv = [],
    retry = 0,
    timeout
  } = options
  const always = !declares
    ? "it declares no inputs"
    : code === undefined && options.version === undefined
      ? "it has no `version` and is not from a config file"
      : undefined
  const declared = Variables.pick(environment, env)
  const seen = { ...Variables.pick(environment, passEnv), ...declared }
  const inputs = patterns.length === 0 ? Inputs.none : yield* Inputs.observe(name, patterns)
  const paths = inputs.files.map(([path]) => path)
  const facts = {
    setup: always === undefined ? setupOf(step, declared, recorder?.loaded) : [],
    inputs: [
      ...inputs.files.map(([path, file]) => [path, Tree.signature(file)] as const),
      ...inputs.emptyFolders.map((path) => [`${path}/`, ""] as const)
    ]
  }
  const needs = Object.entries(options.needs ?? {}).map(([key, need]) => [key, turn.outcomeOf(nameOf(need))] as const)

  const scope = yield* Effect.scope
  const ready = yield* Effect.cached(
    Effect.gen(function* () {
      const values: Record<string, unknown> = {}
      for (const [key, outcome] of command === undefined || options.finish !== undefined ? needs : [])
        values[key] = ownCopy(yield* outcome.value)
      if (recorder !== undefined) yield* Scope.provide(recorder.install, scope)
      const all = yield* Effect.forEach(needs, ([key, outcome]) =>
        Effect.map(supplyOf(outcome), (supply) => [key, supply] as const)
      )
      return { values, all, declaredFiles: new Set(paths) }
    })
  )

  const call: UserCode["call"] = Effect.fnUntraced(function* ({
    inputs: own,
    item,
    more = {},
    run,
    since,
    supply,
    warn
  }) {
    const { all, declaredFiles, values } = yield* ready
    const notes = Reads.emptyNotes()
    const mask = masking(() => [...Object.entries(seen), ...(recorder?.loaded.values ?? []), ...notes.values])
    const failWith = (cause: Cause.Cause<unknown>) =>
      Effect.fail(failureOf(errorsIn(name, item, cause).map((error) => maskWithin(mask, error))))
    const isSkippable = always === undefined
    const focus: Reads.Focus = {
      notes,
      mask,
      isSkippable,
      isExact: exact,
      isDeclaredFile: (path) => own?.includes(path) ?? declaredFiles.has(path),
      countsVariable: (variable) =>
        (variable === "CI" || !Variables.isBase(variable)) && !Variables.matches(passEnv, variable),
      ...(isSkippable && {
        listsVariable: (variable) => Variables.isBase(variable) || Variables.matches([...env, ...passEnv], variable)
      })
    }
    const provided = yield* Effect.catchCause(services, failWith)
    provided.notes.values.forEach((value, variable) => notes.values.set(variable, value))
    const isPartial =
      since !== undefined &&
      outputs.length === 0 &&
      options.each === undefined &&
      options.files === undefined &&
      item === undefined
    const files = (names: ReadonlyArray<string>) => names.filter((path) => !path.endsWith("/"))
    const changes = isPartial
      ? {
          added: files(since.changes.added),
          modified: files(since.changes.modified),
          removed: files(since.changes.removed)
        }
      : { added: [...(own ?? paths)], modified: [], removed: [] }
    if (run === undefined && isSkippable) recorder?.assume(focus, command!)

    let warnings: Array<Warning> = []
    const tryOnce = Effect.gen(function* () {
      const given = {
        step: name,
        outputs,
        needs: values,
        inputs: [...(own ?? paths)],
        changes,
        env: { ...seen },
        more,
        mask
      }
      const offered = supply === undefined ? all : [...all, ["item", supply] as const]
      const current: Array<Warning> = (warnings = [])
      const { abort, collect, context, out } = yield* Call.open({
        ...given,
        supplies: offered,
        warn: (warning) => void current.push(warning)
      })
      const calling =
        run === undefined
          ? Effect.flatMap(
              Effect.promise(() => import("./Command.ts")),
              (Command) => Command.run({ step: name, line: command!, item, context, out, supplies: offered, mask })
            )
          : guard.around(
              name,
              mask,
              (recorder?.record ?? ((_, effect) => effect))(
                focus,
                Effect.suspend(() => awaitReturned(run(context)))
              )
            )
      const late = () =>
        Effect.fail(
          new Cause.UnknownError(
            undefined,
            `It did not finish within ${Duration.format(Duration.fromInputUnsafe(timeout!))}.`
          )
        )
      const value = yield* calling.pipe(
        Effect.onError(() => Effect.sync(abort)),
        (running) =>
          timeout === undefined ? running : Effect.timeoutOrElse(running, { duration: timeout, orElse: late }),
        Effect.provideContext(provided.context),
        Effect.provideService(Held, heldLocks),
        Effect.catchCause(failWith)
      )
      return { value, ...(yield* collect) }
    })
    const made = yield* Effect.ensuring(
      retry === 0 ? tryOnce : Effect.retry(tryOnce, { times: retry }),
      Effect.sync(() => warnings.forEach(warn))
    )

    const isOpaque = notes.isOpaque || provided.notes.isOpaque || run === undefined
    if (!isSkippable || recorder === undefined) return { ...made, isOpaque: true }
    if (isOpaque || recorder.loaded.isOpaque) recorder.assume(focus, "")
    const fromLayer = [...provided.notes.reads].filter(
      ([read]) =>
        !(exact && read.startsWith(Reads.assumed)) &&
        !(read.startsWith("variable ") && !focus.countsVariable(read.slice("variable ".length)))
    )
    const loose =
      (isOpaque || recorder.loaded.isOpaque) && !exact ? [[Reads.looseFiles, yield* looseFiles.digest] as const] : []
    const reads = new Map([...(isPartial ? since.reads : []), ...fromLayer, ...notes.reads, ...loose])
    return { ...made, isOpaque, reads: [...reads].toSorted(([a], [b]) => (a < b ? -1 : 1)) }
  })

  const verify: Items<Services>["verify"] = Effect.fnUntraced(function* (isOpaque) {
    if (always !== undefined) return () => false
    const sources = isOpaque ? Object.values(turn.step.needs).flatMap((need) => turn.outcomeOf(need).holds ?? []) : []
    if ((yield* Effect.all(sources)).includes(false)) return () => false
    const touched =
      patterns.length === 0
        ? new Set<string>()
        : Inputs.touched(inputs.files, (yield* Inputs.observe(name, patterns)).files)
    return (key: string) =>
      keyedOn === "own input" && options.key === undefined ? !touched.has(key) : touched.size === 0
  })

  const shared = Digest.ofJson([
    facts.setup,
    keyedOn === "all inputs" && facts.inputs,
    needs.map(([, { digest }]) => digest)
  ])
  return {
    facts,
    always,
    inputs: inputs.files,
    call,
    items: {
      shared,
      concurrency: options.concurrency ?? concurrency,
      runUsersCode: true,
      verify,
      warnings: Inputs.unmatched(name, patterns, inputs.files)
    }
  }
})

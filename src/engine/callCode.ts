/** Calls a user's code or command, with all its tries, and gives what it made and what it read. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { type Failure, failureOf } from "../report/Failure.ts"
import type { Warning } from "../report/Warning.ts"
import * as Call from "./Call.ts"
import { awaitReturned, errorsIn } from "./failures.ts"
import type { Job, Made } from "./Items.ts"
import * as Reads from "./Reads.ts"
import { type Mask, masking, maskWithin } from "./Secrets.ts"
import { Session } from "./Session.ts"
import type { Changes } from "./Step.ts"
import type { Provisions, UserCode } from "./UserCode.ts"
import * as Variables from "./Variables.ts"
import type { Services } from "./Work.ts"

export interface Request {
  readonly job: Job
  /** Absent for the step's command. */
  readonly run: ((context: unknown) => unknown) | undefined
  /** How errors name the item. */
  readonly item?: string | undefined
  /** More fields for the context. */
  readonly more?: object
  /** The item's own files. */
  readonly supply?: Call.Supply
  /** Those of the inputs that this call is keyed on, where it is not all. */
  readonly inputs?: ReadonlyArray<string> | undefined
}

export interface Called extends Omit<Made, "result"> {
  readonly value: unknown
}

/** What the tries of one call share. */
interface Calling {
  readonly code: UserCode
  readonly request: Request
  readonly provisions: Provisions
  readonly focus: Reads.Focus
  /** The services of the config's `layer`. */
  readonly context: Context.Context<never>
  /** Those of the latest try alone. */
  warnings: Array<Warning>
}

const focusOf = (
  { always, options, variables }: UserCode,
  { inputs }: Request,
  provisions: Provisions,
  loaded: Reads.Notes | undefined
): Reads.Focus => {
  const { env = [], exact = false, passEnv = [] } = options
  const notes = Reads.emptyNotes()
  return {
    notes,
    mask: masking(() => [...Object.entries(variables), ...(loaded?.values ?? []), ...notes.values]),
    isSkippable: always === undefined,
    isExact: exact,
    isDeclaredFile: (path) => inputs?.includes(path) ?? provisions.inputs.has(path),
    countsVariable: (name) => (name === "CI" || !Variables.isBase(name)) && !Variables.matches(passEnv, name),
    listsVariable: (name) =>
      always !== undefined || Variables.isBase(name) || Variables.matches([...env, ...passEnv], name)
  }
}

/** Present if the code may deal with the changed inputs alone. A step with outputs or items always makes all anew. */
const sinceLastRun = ({ options: { each, outputs = [] } }: UserCode, { item, job }: Request): Job["since"] =>
  outputs.length === 0 && each === undefined && item === undefined ? job.since : undefined

const changesFor = (since: Job["since"], inputs: ReadonlyArray<string>): Changes => {
  if (since === undefined) return { added: [...inputs], modified: [], removed: [] }
  const { added, modified, removed } = since.changes
  const files = (paths: ReadonlyArray<string>) => paths.filter((path) => !path.endsWith("/"))
  return { added: files(added), modified: files(modified), removed: files(removed) }
}

const failing = (step: string, item: string | undefined, mask: Mask) => (cause: Cause.Cause<unknown>) =>
  Effect.fail(failureOf(errorsIn(step, item, cause).map((error) => maskWithin(mask, error))))

const limited = <A, E, R>(running: Effect.Effect<A, E, R>, timeout: Duration.Input | undefined) => {
  if (timeout === undefined) return running
  const message = `It did not finish within ${Duration.format(Duration.fromInputUnsafe(timeout))}.`
  return Effect.timeoutOrElse(running, {
    duration: timeout,
    orElse: () => Effect.fail(new Cause.UnknownError(undefined, message))
  })
}

const start = (
  { code, focus, request: { item, run } }: Calling,
  { context, given: { mask, step, supplies }, out }: Call.Call,
  { guard, recorder }: Session["Service"]
): Effect.Effect<unknown, unknown, Services> => {
  if (run === undefined) {
    return Effect.flatMap(
      Effect.promise(() => import("./Command.ts")),
      (Command) => Command.run({ step, line: code.options.command!, item, context, out, supplies, mask })
    )
  }
  const running = Effect.suspend(() => awaitReturned(run(context)))
  return guard.around(step, mask, recorder === undefined ? running : recorder.record(focus, running))
}

const tryOnce = Effect.fnUntraced(function* (calling: Calling): Effect.fn.Return<Called, Failure, Services> {
  const session = yield* Session
  const { code, focus, provisions, request } = calling
  const { name, outputs = [], timeout } = code.options
  const inputs = [...(request.inputs ?? provisions.inputs)]
  const warnings: Array<Warning> = (calling.warnings = [])
  const call = yield* Call.open({
    step: name,
    outputs,
    needs: provisions.values,
    supplies: request.supply === undefined ? provisions.supplies : [...provisions.supplies, ["item", request.supply]],
    inputs,
    changes: changesFor(sinceLastRun(code, request), inputs),
    env: { ...code.variables },
    more: request.more,
    mask: focus.mask,
    warn: (warning) => void warnings.push(warning)
  })
  const running = limited(
    Effect.onError(start(calling, call, session), () => Effect.sync(() => call.aborter?.abort())),
    timeout
  )
  const value = yield* Effect.catchCause(
    calling.context === Context.empty() ? running : Effect.provideContext(running, calling.context),
    failing(name, request.item, focus.mask)
  )
  const { borrowed, files } = yield* Call.collect(call)
  return { value, files, borrowed }
})

/** What the call read, with what the config's `layer` did and what is assumed of processes. */
const readsOf = Effect.fnUntraced(function* (
  { code, focus, request }: Calling,
  recorder: Reads.Recorder,
  ofLayer: Reads.Notes,
  isOpaque: boolean
): Effect.fn.Return<Reads.Digests, never, Session> {
  const assumes = (isOpaque || recorder.loaded.isOpaque) && !focus.isExact
  if (assumes) recorder.assume(focus, "")
  const counts = ([read]: readonly [string, string]) =>
    !(focus.isExact && read.startsWith(Reads.assumed)) &&
    !(read.startsWith("variable ") && !focus.countsVariable(read.slice("variable ".length)))
  const reads = new Map([
    ...(sinceLastRun(code, request)?.reads ?? []),
    ...[...ofLayer.reads].filter(counts),
    ...focus.notes.reads
  ])
  if (assumes) reads.set(Reads.looseFiles, yield* (yield* Session).looseFiles.digest)
  return [...reads].toSorted(([a], [b]) => (a < b ? -1 : 1))
})

export const callCode = Effect.fnUntraced(function* (
  code: UserCode,
  request: Request
): Effect.fn.Return<Called, Failure, Services> {
  const { recorder, services } = yield* Session
  const { command, name, retry = 0 } = code.options
  const { item, job, run } = request
  const provisions = yield* code.provisions
  const focus = focusOf(code, request, provisions, recorder?.loaded)
  const { context, notes: ofLayer } = yield* Effect.catchCause(services, failing(name, item, focus.mask))
  ofLayer.values.forEach((value, variable) => focus.notes.values.set(variable, value))
  if (run === undefined) recorder?.assume(focus, command!)

  const calling: Calling = { code, request, provisions, focus, context, warnings: [] }
  const { borrowed, files, value } = yield* Effect.ensuring(
    retry === 0 ? tryOnce(calling) : Effect.retry(tryOnce(calling), { times: retry }),
    Effect.sync(() => calling.warnings.forEach(job.warn))
  )
  if (!focus.isSkippable || recorder === undefined) return { value, files, borrowed, reads: [], isOpaque: true }
  const isOpaque = focus.notes.isOpaque || ofLayer.isOpaque || run === undefined
  return { value, files, borrowed, reads: yield* readsOf(calling, recorder, ofLayer, isOpaque), isOpaque }
})

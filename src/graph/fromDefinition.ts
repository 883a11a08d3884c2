/** Turns a user's step into a task: skip it if it is fresh, else restore it from the cache, else run it. */
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Digest from "../disk/Digest.ts"
import { Target } from "../disk/Target.ts"
import * as Tree from "../disk/Tree.ts"
import * as TreeDiff from "../disk/TreeDiff.ts"
import type { Workspace } from "../disk/Workspace.ts"
import type { Failure } from "../report/Failure.ts"
import type { Warning } from "../report/Warning.ts"
import { some } from "../report/wording.ts"
import type { Entry } from "./cache/Cache.ts"
import * as Freshness from "./Freshness.ts"
import * as Inputs from "./Inputs.ts"
import * as Outputs from "./Outputs.ts"
import { perform } from "./perform.ts"
import * as Result from "./Result.ts"
import { Session } from "./Session.ts"
import type { Changes, Definition, StepContext } from "./Step.ts"
import { because, type Outcome, type Reason, type Task, type TaskContext } from "./Task.ts"

export type Services = Workspace | Target | Session

/** One step in one run. */
interface Job {
  readonly step: Definition
  readonly context: TaskContext
  readonly env: StepContext["env"]
  readonly inputs: Inputs.Inputs
}

const digestOf = (result: string, outputs: Outputs.Outputs | undefined) =>
  Digest.of(`${outputs?.tree.digest} ${result}`)

const pending = (reason: Reason): Outcome => ({
  status: "ran",
  reason,
  value: Effect.void,
  digest: Digest.unique,
  pending: true
})

const run = Effect.fnUntraced(function* (
  { context, env, inputs, step }: Job,
  changes: Changes | undefined,
  warn: (warning: Warning) => void
) {
  const paths = inputs.files.map(([path]) => path)
  for (const warning of yield* Inputs.unmatched(step.name, step.inputs ?? [], inputs.files)) warn(warning)
  return yield* perform(
    step,
    context,
    {
      env,
      inputs: paths,
      changes: changes
        ? Record.map(changes, (names) => names.filter((name) => !name.endsWith("/")))
        : { added: paths, modified: [], removed: [] }
    },
    warn
  )
})

const runAlways = Effect.fnUntraced(function* (job: Job, reason: Reason): Effect.fn.Return<Outcome, Failure, Services> {
  const { context, step } = job
  if ((yield* Session).dryRun) return pending(reason)
  yield* Freshness.forget(step.name)
  const { outputs, value } = yield* run(job, undefined, context.warn)
  const text = step.result === undefined ? Result.plainText(value) : yield* Result.encode(step, value)
  return text === undefined
    ? { status: "ran", reason, outputs, value: Effect.succeed(value), digest: Digest.unique }
    : { status: "ran", reason, outputs, value: Result.decode(step, () => text), digest: () => digestOf(text, outputs) }
})

/** The remembered outcome, unless the kept outputs are damaged. */
const reuse = Effect.fnUntraced(function* (
  { context, step }: Job,
  memory: Freshness.Memory
): Effect.fn.Return<Outcome | undefined, Failure, Services> {
  const result = yield* Freshness.recall(step.name)
  if (result === undefined) return undefined
  const value = Result.decode(step, result)
  if (memory.outputs === undefined) return Freshness.reuse(context, memory, value)

  const outputs = yield* Outputs.verifyKept(step.name, memory.outputs)
  if (outputs === undefined) return undefined
  const outcome = { ...Freshness.reuse(context, memory, value), outputs }
  const lost = TreeDiff.missing(outputs.tree, yield* (yield* Target).tree).map(([path]) => path)
  return lost.length === 0
    ? outcome
    : { ...outcome, status: "restored", reason: because(`${some(lost)} lost or altered in the outDir`) }
})

const runWhenStale = Effect.fnUntraced(function* (
  job: Job,
  code: Freshness.Digests
): Effect.fn.Return<Outcome, Failure, Services> {
  const { context, env, inputs, step } = job
  const { command, inputs: patterns = [], name, outputs: declared = [] } = step
  const session = yield* Session
  const facts: Freshness.Facts = {
    setup: [
      ...code,
      ["its definition", Digest.ofJson([step.version, command, patterns, declared, context.needNames])],
      ...Object.entries(env).map(([key, value]) => [`$${key}`, Digest.ofJson([name, key, value])] as const),
      ...(command === undefined ? [] : [["the platform", `${process.platform}-${process.arch}`] as const])
    ],
    needs: Freshness.ofNeeds(context),
    inputs: [
      ...inputs.files.map(([path, file]) => [path, Tree.signature(file)] as const),
      ...inputs.emptyFolders.map((path) => [`${path}/`, ""] as const)
    ]
  }

  const verdict = yield* Freshness.assess(context, facts)
  const reused = verdict._tag === "Fresh" ? yield* reuse(job, verdict.memory) : undefined
  if (reused !== undefined) return reused
  const { changes, reason } =
    verdict._tag === "Stale" ? verdict : { reason: because("its kept outputs were damaged"), changes: undefined }
  if (session.dryRun) return pending(reason)

  const conclude = Effect.fnUntraced(function* (status: Outcome["status"], why: Reason, entry: Entry, sound: boolean) {
    const digest = digestOf(entry.result, entry.outputs)
    const outputs = sound && entry.outputs !== undefined ? yield* Outputs.keep(name, entry.outputs) : entry.outputs
    const memory = { facts, digest, outputs: outputs?.tree.digest, warnings: entry.warnings }
    yield* sound
      ? Freshness.remember(name, memory, entry.result)
      : Freshness.forget(name, "its inputs were written to while it last ran")
    return { status, reason: why, outputs, digest: () => digest, value: Result.decode(step, () => entry.result) }
  })

  const cache = declared.length > 0 ? yield* session.cache : undefined
  const request = { facts, step, warn: context.warn }
  const hit = cache && (yield* cache.restore(request))
  if (hit !== undefined) {
    for (const warning of hit.entry.warnings) context.warn(warning)
    return yield* conclude(
      "restored",
      { ...reason, text: `${reason.text}; found in the ${hit.from} cache` },
      hit.entry,
      true
    )
  }

  yield* Freshness.spoil(name)
  const warnings: Array<Warning> = []
  const { outputs, value } = yield* run(job, changes, (warning) => {
    warnings.push(warning)
    context.warn(warning)
  })
  const entry = { result: yield* Result.encode(step, value), outputs, warnings }
  // If an input changed under the step, nobody knows which version of it the result belongs to.
  const needsHold = yield* Effect.forEach(Object.values(context.needs), ({ holds }) => holds ?? Effect.succeed(true))
  const sound =
    needsHold.every(Boolean) && Inputs.untouched(inputs.files, (yield* Inputs.observe(name, patterns)).files)
  if (sound && cache !== undefined) yield* cache.save(request, entry)
  return yield* conclude("ran", reason, entry, sound)
})

/** `code` holds the digests of the files that define the step, where they are known. */
export const fromDefinition = (step: Definition, code: Freshness.Digests | undefined): Task<unknown, Services> => ({
  _tag: "Task",
  name: step.name,
  needs: Object.fromEntries(
    Object.entries(step.needs ?? {}).map(([key, need]) => [key, typeof need === "string" ? need : need.name])
  ),
  outputs: step.outputs ?? [],
  manual: step.manual ?? false,
  check: step.check ?? false,
  execute: Effect.fnUntraced(function* (context) {
    const { environment } = yield* Session
    const env = Object.fromEntries((step.env ?? []).map((key) => [key, environment[key]]))
    if (step.inputs === undefined)
      return yield* runAlways({ step, context, env, inputs: Inputs.none }, because("it declares no inputs"))
    const job = { step, context, env, inputs: yield* Inputs.observe(step.name, step.inputs) }
    return yield* code === undefined && step.version === undefined
      ? runAlways(job, because("it has no `version` and is not from a config file"))
      : runWhenStale(job, code ?? [])
  })
})

/** Turns a user's step into a definition. Without `each`, it is a step with a single item. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Digest from "../disk/Digest.ts"
import { join } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import * as Files from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import * as TreeDiff from "../files/TreeDiff.ts"
import { type Failure, failureOf, refuse } from "../report/Failure.ts"
import { callCode, type Called, type Request } from "./callCode.ts"
import type { Definition, Element, Outcome, Turn } from "./Definition.ts"
import { errorsIn } from "./failures.ts"
import * as Folders from "./Folders.ts"
import type * as Inputs from "./Inputs.ts"
import type { Done } from "./ItemMemory.ts"
import type { Item, Job, Made } from "./Items.ts"
import type { Options } from "./Options.ts"
import * as Outputs from "./Outputs.ts"
import { nameOf, ownerOf, vertexOf } from "./Plan.ts"
import * as Result from "./Result.ts"
import * as UserCode from "./UserCode.ts"
import { perform, type Product, type Services } from "./Work.ts"

/** No item can have this key. */
const finishKey = "\0finish"

const defaultKey = (item: unknown): unknown => (Predicate.hasProperty(item, "name") ? item.name : item)

/** The elements of any array, digested one by one where they are JSON. */
const elementsIn = Effect.fnUntraced(function* (
  { name }: Options,
  outcome: Outcome
): Effect.fn.Return<ReadonlyArray<Element>, Failure> {
  const value = yield* outcome.value
  if (!Array.isArray(value)) return yield* Result.refusal(name, undefined, "The step in its `each` gave no array.")
  return value.map((item: unknown) => {
    const text = Result.plainText(item)
    return {
      key: defaultKey(item) as string,
      digest: text === undefined ? outcome.digest : Digest.of(text),
      value: Effect.succeed(item)
    }
  })
})

const elementsOf = Effect.fnUntraced(function* (
  options: Options,
  turn: Turn,
  inputs: Inputs.Matches
): Effect.fn.Return<ReadonlyArray<Element>, Failure> {
  const { each, key: keyOf, name } = options
  const source = each === "inputs" ? undefined : turn.outcomeOf(nameOf(each!))
  let elements: ReadonlyArray<Element> =
    source === undefined
      ? inputs.map(([path, file]) => ({
          key: path,
          digest: Tree.signature(file) + (keyOf === undefined ? "" : path),
          value: Effect.succeed(path)
        }))
      : yield* source.elements ?? elementsIn(options, source)
  if (keyOf !== undefined) {
    elements = yield* Effect.forEach(elements, (element) =>
      Effect.flatMap(element.value, (item) =>
        Effect.try({
          try: () => ({ ...element, key: keyOf(Result.ownCopy(item)) as string }),
          catch: (thrown) =>
            failureOf(errorsIn(name, Predicate.isString(element.key) ? element.key : undefined, Cause.die(thrown)))
        })
      )
    )
  }

  const seen = new Set<string>()
  const at = elements.findIndex(({ key }) => !Predicate.isString(key) || key.includes("\0"))
  if (at !== -1)
    return yield* Result.refusal(
      name,
      undefined,
      `Item ${at} has no key. Give it a \`name\`, or the step a \`key\` that returns text.`
    )
  const repeated = new Set(elements.filter(({ key }) => seen.size === seen.add(key).size).map(({ key }) => key))
  yield* refuse(
    [...repeated].map((key) =>
      Result.refusal(name, key, "Two items have this key. Give the step a `key` that tells them apart.")
    )
  )
  return elements
})

const valuesOf = (options: Options, { results }: Done) =>
  Effect.forEach(
    results.filter(({ key }) => key !== finishKey),
    ({ result }) => Result.decode(options, result)
  )

const withResult = ({ borrowed, files, isOpaque, reads }: Called, result: Made["result"]): Made => ({
  result,
  files,
  borrowed,
  reads,
  isOpaque
})

const madeBy = (code: UserCode.UserCode, request: Request): Effect.Effect<Made, Failure, Services> =>
  Effect.flatMap(callCode(code, request), (called) =>
    Effect.mapEager(Result.encode(code.options, request.item, called.value, code.always === undefined), (result) =>
      withResult(called, result)
    )
  )

/** The one item of a step without `each`. */
const wholeOf = (code: UserCode.UserCode): Item<Services> => {
  const { name, outputs = [], run } = code.options
  return {
    key: "",
    digest: "",
    run: (job) => {
      const making = madeBy(code, { job, run })
      return outputs.length === 0
        ? making
        : Effect.tap(making, ({ files }) => refuse(Outputs.missing(name, outputs, files?.tree ?? Tree.empty)))
    }
  }
}

const runElement = Effect.fnUntraced(function* (code: UserCode.UserCode, element: Element, job: Job) {
  const { each, run } = code.options
  const { files = () => Files.empty, key } = element
  const item = Result.ownCopy(yield* element.value)
  const supply = { files, folder: yield* Folders.holding(files), isBulky: false }
  const inputs = each === "inputs" ? [item as string] : undefined
  return yield* madeBy(code, { job, run, item: key, more: { item }, supply, inputs })
})

const itemOf = (code: UserCode.UserCode, element: Element): Item<Services> => ({
  key: element.key,
  digest: element.digest,
  run: (job) => runElement(code, element, job)
})

const finishOf = (code: UserCode.UserCode, done: Done): Item<Services> => ({
  key: finishKey,
  digest: done.digest() + (code.options.each === "inputs" ? Digest.ofJson(code.facts.inputs) : ""),
  run: (job) =>
    valuesOf(code.options, done).pipe(
      Effect.flatMap((results) => callCode(code, { job, run: code.options.finish, more: { results } })),
      Effect.map((called) => withResult(called, ""))
    )
})

const productOf = (options: Options, done: Done): Product<unknown> => {
  const { each, name, outputs = [] } = options
  const value = each === undefined ? Result.decode(options, done.results[0]?.result ?? "") : valuesOf(options, done)
  if (outputs.length === 0) return { value, digest: done.digest }
  const tree = TreeDiff.union(done.files.tree, Outputs.folders(outputs))
  return {
    value,
    files: { ...done.files, tree },
    digest: done.digest,
    problems: Outputs.missing(name, outputs, tree),
    warnings: done.results.length === 0 ? [] : Outputs.emptyWarnings(name, outputs, tree)
  }
}

const execute = Effect.fnUntraced(function* (step: UserCode.UserStep, turn: Turn) {
  const { options } = step
  const { cache, each, finish, inProject, inputs, name, outputs = [] } = options
  const { outDir, platform } = yield* Run
  const declares = (inputs ?? each) !== undefined
  const code = yield* UserCode.prepare(step, turn, {
    declares,
    keyedOn: each === "inputs" ? "own input" : "all inputs"
  })
  const label = inProject === true || outputs.length === 0 ? "" : platform.label(outDir)
  const steps = [name]

  return yield* perform(turn, {
    facts: code.facts,
    always: code.always,
    items: {
      code,
      shared: code.shared,
      list:
        each === undefined
          ? Effect.succeed([wholeOf(code)])
          : Effect.map(elementsOf(options, turn, code.inputs), (all) => all.map((element) => itemOf(code, element))),
      last: finish && ((done) => finishOf(code, done)),
      isForgettable: !declares && outputs.length === 0,
      areReported: each !== undefined,
      cached:
        code.always === undefined && (cache ?? outputs.length > 0)
          ? (key) => ({
              outputs,
              accepts: (result) => (key === finishKey ? Effect.void : Result.decode(options, result))
            })
          : undefined,
      originOf: (path, key) => ({
        owner: ownerOf(options) + (key && key !== finishKey ? ` for ${key}` : ""),
        file: join(label, path),
        steps
      }),
      lenders: () => Effect.forEach(Object.values(turn.step.needs), (need) => turn.outcomeOf(need).files)
    },
    gather: (done) => Effect.succeed(productOf(options, done))
  })
})

export const fromOptions = (step: UserCode.UserStep): Definition<Services> => {
  const { check = false, gate = true, manual = false } = step.options
  const { after, inProject, name, needs, outputs } = vertexOf(step.options)
  return { name, needs, after, outputs, inProject, manual, check, gate, execute: (turn) => execute(step, turn) }
}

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
import type { Definition, Element, Outcome, Turn } from "./Definition.ts"
import { errorsIn } from "./failures.ts"
import * as Folders from "./Folders.ts"
import type * as Inputs from "./Inputs.ts"
import type { Done } from "./ItemMemory.ts"
import type { Item } from "./Items.ts"
import type { Options } from "./Options.ts"
import * as Outputs from "./Outputs.ts"
import { nameOf, ownerOf, vertexOf } from "./Plan.ts"
import * as Result from "./Result.ts"
import * as UserCode from "./UserCode.ts"
import { perform, type Services } from "./Work.ts"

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

const execute = Effect.fnUntraced(function* (step: UserCode.UserStep, turn: Turn) {
  const { options } = step
  const { cache, each, finish, inProject, inputs: patterns, name, outputs = [], run } = options
  const { outDir, platform } = yield* Run
  const code = yield* UserCode.prepare(step, turn, {
    isSkippable: (patterns ?? each) !== undefined,
    keyedOn: each === "inputs" ? "own input" : "all inputs"
  })
  const isSkippable = code.always === undefined
  const [label, steps] = [inProject === true ? "" : platform.label(outDir), [name]]
  const valuesOf = ({ results }: Done) =>
    Effect.forEach(
      results.filter(({ key }) => key !== finishKey),
      ({ result }) => Result.decode(options, result)
    )

  const made = (request: UserCode.Request) =>
    Effect.flatMap(code.call(request), ({ value, ...rest }) =>
      Effect.map(Result.encode(options, request.item, value, isSkippable), (result) => ({ ...rest, result }))
    )
  const whole: Item<Services> = {
    key: "",
    digest: "",
    run: (job) =>
      Effect.tap(made({ ...job, run }), ({ files }) =>
        refuse(Outputs.missing(name, outputs, files?.tree ?? Tree.empty))
      )
  }
  const itemOf = ({ digest, files, key, value }: Element): Item<Services> => ({
    key,
    digest,
    run: Effect.fnUntraced(function* (job) {
      const [item, own] = [Result.ownCopy(yield* value), files ?? (() => Files.empty)]
      const supply = { files: own, folder: yield* Folders.holding(own), isBulky: false }
      return yield* made({
        ...job,
        item: key,
        run,
        more: { item },
        supply,
        inputs: each === "inputs" ? [item as string] : undefined
      })
    })
  })
  const last = (done: Done): Item<Services> => ({
    key: finishKey,
    digest: done.digest() + (each === "inputs" ? Digest.ofJson(code.facts.inputs) : ""),
    run: Effect.fnUntraced(function* (job) {
      const { value: _, ...rest } = yield* code.call({
        ...job,
        since: undefined,
        run: finish,
        more: { results: yield* valuesOf(done) }
      })
      return { ...rest, result: "" }
    })
  })

  return yield* perform(turn, {
    facts: code.facts,
    always: code.always,
    items: {
      ...code.items,
      list:
        each === undefined
          ? Effect.succeed([whole])
          : Effect.map(elementsOf(options, turn, code.inputs), (all) => all.map(itemOf)),
      last: finish && last,
      areReported: each !== undefined,
      cached:
        isSkippable && (cache ?? outputs.length > 0)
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
      lenders: Effect.forEach(Object.values(turn.step.needs), (need) => turn.outcomeOf(need).files)
    },
    gather: (done) => {
      const tree = TreeDiff.union(done.files.tree, Outputs.folders(outputs))
      return Effect.succeed({
        value: each === undefined ? Effect.map(valuesOf(done), ([value]) => value) : valuesOf(done),
        files: { ...done.files, tree },
        digest: done.digest,
        problems: Outputs.missing(name, outputs, tree),
        warnings: done.results.length === 0 ? [] : Outputs.emptyWarnings(name, outputs, tree)
      })
    }
  })
}, Effect.scoped)

export const fromOptions = (step: UserCode.UserStep): Definition<Services> => ({
  ...vertexOf(step.options),
  manual: step.options.manual ?? false,
  check: step.options.check ?? false,
  gate: step.options.gate ?? true,
  execute: (turn) => execute(step, turn)
})

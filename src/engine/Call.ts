/** One try of a user's code: what it gets, and the value and files that it gives. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { Digest } from "../disk/Digest.ts"
import { bare, join, parentOf } from "../disk/paths.ts"
import type { Platform } from "../disk/Platform.ts"
import { Run } from "../disk/Run.ts"
import { Contents } from "../files/Contents.ts"
import * as Files from "../files/Files.ts"
import * as Snapshot from "../files/Snapshot.ts"
import * as Tree from "../files/Tree.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import type { Location } from "../report/Location.ts"
import { type Warning, warning } from "../report/Warning.ts"
import * as Folders from "./Folders.ts"
import type { Made } from "./Items.ts"
import { normalOutput, staysWithin } from "./Options.ts"
import * as Outputs from "./Outputs.ts"
import { type Mask, maskWithin } from "./Secrets.ts"
import type { StepContext, StepFile } from "./Step.ts"

/** A need, or an item, as code can reach its files. */
export interface Supply {
  readonly files: () => Files.Files
  readonly folder: Folders.Folder
  readonly isBulky: boolean
}

export interface Given extends Pick<StepContext, "needs" | "inputs" | "changes" | "env"> {
  readonly step: string
  readonly outputs: ReadonlyArray<string>
  readonly supplies: ReadonlyArray<readonly [key: string, Supply]>
  /** More fields for the context. */
  readonly more: object | undefined
  readonly mask: Mask
  readonly warn: (warning: Warning) => void
}

export interface Call {
  readonly given: Given
  readonly context: StepContext
  readonly out: Folders.Folder
  readonly contents: Contents["Service"]
  /** These are absent until the code asks for them. */
  aborter?: AbortController
  dirs?: StepContext["dirs"]
  files?: StepContext["files"]
  /** What the code has passed to `write`. */
  readonly written: Written
}

interface Written {
  readonly draft: Tree.Draft
  /** For each written file that came from a need, where its bytes are. */
  readonly borrowed: Map<Digest, () => string>
  /** Once the code has ended, a timer that it left behind must not change its outputs. */
  isClosed: boolean
}

const lazily = <A>(supplies: Given["supplies"], get: (supply: Supply) => A): Record<string, A> => {
  const record = {}
  for (const [key, supply] of supplies) {
    let value: A | undefined
    Object.defineProperty(record, key, { enumerable: true, get: () => (value ??= get(supply)) })
  }
  return record
}

const callKey = Symbol("call")

const getter = (get: (call: Call) => unknown): PropertyDescriptor => ({
  enumerable: true,
  get(this: { readonly [callKey]: Call }) {
    return get(this[callKey])
  }
})

/** All contexts share these, since V8 treats an object with getters of its own as a slow table. */
const onDemand = {
  dirs: getter((call) => (call.dirs ??= lazily(call.given.supplies, ({ folder }) => folder.use()))),
  files: getter(
    (call) => (call.files ??= lazily(call.given.supplies, ({ files }) => Folders.list(call.contents, files())))
  ),
  out: getter(({ out }) => out.use()),
  signal: getter((call) => (call.aborter ??= new AbortController()).signal)
}

const placeOf = ({ label, resolve }: Platform, { column, file, line }: Location): Location => ({
  ...(Predicate.isString(file) && { file: label(resolve(file)) }),
  ...(Number.isSafeInteger(line) && { line }),
  ...(Number.isSafeInteger(column) && { column })
})

const write = (
  { borrowed, draft }: Written,
  { hold }: Contents["Service"],
  wanted: string,
  content: string | Uint8Array | StepFile
) => {
  if (!staysWithin(wanted))
    throw new RangeError(`\`write\` takes a path within the outputs, and got ${JSON.stringify(wanted)}.`)
  const path = bare(normalOutput(wanted))
  let above = parentOf(path)
  while (Tree.at(draft.tree, above) === undefined) above = parentOf(above)
  if (Tree.at(draft.tree, above)?.kind !== "folder" || Tree.at(draft.tree, path)?.kind === "folder") {
    throw new RangeError(`\`write\` would make both a file and a folder on the way to ${path}.`)
  }
  if (Predicate.isString(content) || content instanceof Uint8Array) return void draft.set(path, hold(content))
  const lender = Folders.lenderOf(content)
  if (lender === undefined) throw new TypeError("`write` takes text, bytes, or one of the files in `files`.")
  borrowed.set(lender.file.digest, () => lender.files.locate(content.path, lender.file))
  draft.set(path, lender.file)
}

export const open = Effect.fnUntraced(function* (given: Given): Effect.fn.Return<Call, Failure, Run | Contents> {
  const { mask, step } = given
  const { platform } = yield* Run
  const contents = yield* Contents
  const out = yield* Folders.holding(() => ({ ...Files.empty, tree: Folders.roomFor(given.outputs) }))
  const written: Written = { draft: new Tree.Draft(Tree.empty), borrowed: new Map(), isClosed: false }

  const fields: Omit<StepContext, keyof typeof onDemand> = {
    needs: given.needs,
    inputs: given.inputs,
    changes: given.changes,
    env: given.env,
    root: platform.native(platform.root),
    warn: (message, location = {}) => {
      const found = Predicate.hasProperty(message, "_tag")
        ? { ...message, step }
        : warning("StepWarning", String(message), { ...placeOf(platform, location), step })
      given.warn(maskWithin(mask, found))
    },
    write: (path, content) => (written.isClosed ? undefined : write(written, contents, path, content))
  }
  const call: Call = {
    given,
    context: Object.assign(fields, given.more) as StepContext,
    out,
    contents,
    written
  }
  Object.defineProperty(fields, callKey, { value: call })
  Object.defineProperties(fields, onDemand)
  return call
})

const outputsOf = Effect.fnUntraced(function* ({
  given: { outputs, step, warn },
  out,
  written: { borrowed, draft }
}: Call) {
  let files: Files.Files = {
    ...Files.inFolder("", draft.tree, "`write`"),
    locate: (path, file) => borrowed.get(file.digest)?.() ?? join(out.path, path)
  }
  if (out.isMade) {
    const { faults, tree } = yield* Snapshot.once(out.path)
    const inOut = Files.inFolder(out.path, tree, "`out`")
    const merged = draft.tree.count === 0 ? { files: inOut, conflicts: [] } : Files.merge([inOut, files])
    yield* refuse([...faults, ...merged.conflicts])
    files = merged.files
  }
  const tree = files.tree.count === 0 ? files.tree : Outputs.declaredPart(step, outputs, files.tree, warn)
  return { files: { ...files, tree }, borrowed: new Set(borrowed.keys()) }
})

/** Reads what the code has written, less what it does not declare. */
export const collect = (call: Call): Effect.Effect<Pick<Made, "files" | "borrowed">, Failure, Run | Contents> => {
  call.written.isClosed = true
  return call.out.isMade || call.written.draft.tree.count > 0 ? outputsOf(call) : Effect.succeed({})
}

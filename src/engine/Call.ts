/** One try of a user's code: what it gets, and the value and files that it gives. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import type { Digest } from "../disk/Digest.ts"
import { bare, join, parentOf } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import { Contents } from "../files/Contents.ts"
import * as Files from "../files/Files.ts"
import * as Snapshot from "../files/Snapshot.ts"
import * as Tree from "../files/Tree.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import type { Location } from "../report/Location.ts"
import { type Warning, warning } from "../report/Warning.ts"
import * as Folders from "./Folders.ts"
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
  readonly more: object
  readonly mask: Mask
  readonly warn: (warning: Warning) => void
}

export interface Call {
  readonly context: StepContext
  readonly out: Folders.Folder
  readonly abort: () => void
  /** Reads what the code has written, less what it does not declare. */
  readonly collect: Effect.Effect<
    { readonly files: Files.Files; readonly borrowed: ReadonlySet<Digest> },
    Failure,
    Run | Contents
  >
}

const lazily = <A>(supplies: Given["supplies"], get: (supply: Supply) => A): Record<string, A> =>
  Object.defineProperties(
    {},
    Object.fromEntries(supplies.map(([key, supply]) => [key, { enumerable: true, get: () => get(supply) }]))
  )

export const open = Effect.fnUntraced(function* ({
  mask,
  more,
  outputs,
  step,
  supplies,
  warn,
  ...given
}: Given): Effect.fn.Return<Call, Failure, Run | Contents> {
  const { platform } = yield* Run
  const contents = yield* Contents
  const list = yield* Folders.lister
  const out = yield* Folders.holding(() => ({ ...Files.empty, tree: Folders.roomFor(outputs) }))
  const written = new Tree.Draft(Tree.empty)
  const borrowed = new Map<Digest, () => string>()
  const lists = new Map<Supply, Array<StepFile>>()
  let aborter: AbortController | undefined
  let isOver = false

  const placeOf = ({ column, file, line }: Location): Location => ({
    ...(Predicate.isString(file) && { file: platform.label(platform.resolve(file)) }),
    ...(Number.isSafeInteger(line) && { line }),
    ...(Number.isSafeInteger(column) && { column })
  })
  const fileOf = (content: string | Uint8Array | StepFile): Tree.File => {
    if (Predicate.isString(content) || content instanceof Uint8Array) return contents.hold(content)
    const lender = Folders.lenderOf(content)
    if (lender === undefined) throw new TypeError("`write` takes text, bytes, or one of the files in `files`.")
    borrowed.set(lender.file.digest, () => lender.files.locate(content.path, lender.file))
    return lender.file
  }

  const context: StepContext = {
    ...given,
    ...more,
    dirs: lazily(supplies, ({ folder }) => folder.use()),
    files: lazily(supplies, (supply) => lists.get(supply) ?? lists.set(supply, list(supply.files())).get(supply)!),
    root: platform.native(platform.root),
    get out() {
      return out.use()
    },
    get signal() {
      return (aborter ??= new AbortController()).signal
    },
    warn: (message, location = {}) => {
      const isWarning = Predicate.hasProperty(message, "_tag")
      warn(
        maskWithin(
          mask,
          isWarning ? { ...message, step } : warning("StepWarning", String(message), { ...placeOf(location), step })
        )
      )
    },
    write: (wanted, content) => {
      if (isOver) return
      if (!staysWithin(wanted))
        throw new RangeError(`\`write\` takes a path within the outputs, and got ${JSON.stringify(wanted)}.`)
      const path = bare(normalOutput(wanted))
      let above = parentOf(path)
      while (Tree.at(written.tree, above) === undefined) above = parentOf(above)
      if (Tree.at(written.tree, above)?.kind !== "folder" || Tree.at(written.tree, path)?.kind === "folder") {
        throw new RangeError(`\`write\` would make both a file and a folder on the way to ${path}.`)
      }
      written.set(path, fileOf(content))
    }
  }

  const collect = Effect.gen(function* () {
    isOver = true
    const direct = {
      ...Files.inFolder("", written.tree, "`write`"),
      locate: (path: string, file: Tree.File) => borrowed.get(file.digest)?.() ?? join(out.path, path)
    }
    let files: Files.Files = direct
    if (out.isMade()) {
      const { faults, tree } = yield* Snapshot.once(out.path)
      const inOut = Files.inFolder(out.path, tree, "`out`")
      const merged = written.tree.count === 0 ? { files: inOut, conflicts: [] } : Files.merge([inOut, direct])
      yield* refuse([...faults, ...merged.conflicts])
      files = merged.files
    }
    const tree = files.tree.count === 0 ? files.tree : Outputs.declaredPart(step, outputs, files.tree, warn)
    return { files: { ...files, tree }, borrowed: new Set(borrowed.keys()) }
  })

  return { context, out, abort: () => aborter?.abort(), collect }
})

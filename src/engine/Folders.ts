/**
 * The folders that steps read and write. On the real disk, each is made only when code asks for its path, which is why
 * a step that uses `files` and `write` touches the disk not at all.
 */
import * as Effect from "effect/Effect"
import { join, parentOf } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import { Contents } from "../files/Contents.ts"
import type { Files } from "../files/Files.ts"
import * as Stage from "../files/Stage.ts"
import * as Tree from "../files/Tree.ts"
import type { IoFailed } from "../report/Errors.ts"
import type { StepFile } from "./Step.ts"

export interface Folder {
  readonly path: string
  /** Makes it, for code that cannot wait. It throws an `IoFailed`. */
  readonly use: () => string
  /** The same, without holding other steps up. */
  readonly make: Effect.Effect<string, IoFailed>
  readonly isMade: () => boolean
}

/** A folder that will hold `files`. Where the disk has no blocking calls, it is made at once. */
export const holding = Effect.fnUntraced(function* (
  files: () => Files
): Effect.fn.Return<Folder, IoFailed, Run | Contents> {
  const { platform, scratch } = yield* Run
  const services = yield* Effect.context<Run | Contents>()
  const fill = (to: string, disk = platform.disk) => Stage.write(files(), [{ path: "", node: files().tree, to }], disk)
  const [path, other] = [yield* scratch, yield* scratch]
  let made: string | undefined
  let making: Effect.Effect<void, IoFailed> | undefined
  const make = Effect.gen(function* () {
    // Its own path, since `use` cannot wait for a copy that is under way.
    if (made === undefined)
      yield* (making ??= yield* Effect.cached(Effect.uninterruptible(Effect.provideContext(fill(other), services))))
    return platform.native((made ??= other))
  })
  if (platform.blockingDisk === undefined) yield* make
  return {
    get path() {
      return made ?? path
    },
    make,
    isMade: () => made !== undefined,
    use: () => {
      if (made === undefined) Effect.runSyncWith(services)(fill(path, platform.blockingDisk))
      return platform.native((made ??= path))
    }
  }
})

/** The empty folders in which a step finds room for its outputs. */
export const roomFor = (outputs: ReadonlyArray<string>): Tree.Folder =>
  Tree.of(
    outputs
      .map(parentOf)
      .filter((folder) => folder !== "")
      .toSorted()
      .map((folder) => [folder, Tree.empty])
  )

const lenders = new WeakMap<StepFile, { readonly files: Files; readonly file: Tree.File }>()

/** Where a `StepFile` came from; `undefined` for anything else. */
export const lenderOf = (value: StepFile): { readonly files: Files; readonly file: Tree.File } | undefined =>
  lenders.get(value)

export const lister: Effect.Effect<(files: Files) => Array<StepFile>, never, Contents> = Contents.useSync(
  (contents) => (files) =>
    Tree.files(files.tree)
      .toSorted(([a], [b]) => (a < b ? -1 : 1))
      .map(([path, file]) => {
        const bytes = () =>
          Effect.runPromise(
            Effect.map(
              contents.read(files, [{ path, file }], (content) => Buffer.from(content)),
              ([copy]) => copy!
            )
          )
        const listed = { path, size: file.size, executable: file.executable, bytes }
        lenders.set(listed, { files, file })
        return listed
      })
)

/** A path at which nothing lies, and whose name tells a command's author why. */
export const withheld = (folder: Folder, variable: string): string =>
  join(folder.path, `made-only-if-the-command-names-${variable}`)

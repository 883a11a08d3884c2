/**
 * The folders that steps read and write. On the real disk, each is made only when code asks for its path, which is why
 * a step that uses `files` and `write` touches the disk not at all.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Disk } from "../disk/Disk.ts"
import { join, parentOf } from "../disk/paths.ts"
import type { Platform } from "../disk/Platform.ts"
import { Run } from "../disk/Run.ts"
import type { Contents } from "../files/Contents.ts"
import type { Files } from "../files/Files.ts"
import * as Stage from "../files/Stage.ts"
import * as Tree from "../files/Tree.ts"
import type { IoFailed } from "../report/Errors.ts"
import type { StepFile } from "./Step.ts"

export interface Folder {
  readonly path: string
  readonly isMade: boolean
  /** Makes it, for code that cannot wait. It throws an `IoFailed`. */
  use(): string
  /** The same, without holding other steps up. */
  make(): Effect.Effect<string, IoFailed>
}

/** A folder that is there already. */
export const existing = (path: string): Folder => ({
  path,
  isMade: true,
  use: () => path,
  make: () => Effect.succeed(path)
})

class OnDemand implements Folder {
  path: string
  isMade = false
  readonly #files: () => Files
  readonly #platform: Platform
  readonly #services: Context.Context<Run | Contents>
  #tries = 0
  #making: Effect.Effect<void, IoFailed> | undefined

  constructor(path: string, files: () => Files, services: Context.Context<Run | Contents>) {
    this.path = path
    this.#files = files
    this.#platform = Context.get(services, Run).platform
    this.#services = services
  }

  use(): string {
    if (this.isMade) return this.#platform.native(this.path)
    // Each try has its own path, since one that failed has left some of its copy behind.
    const path = this.#tries++ === 0 ? this.path : `${this.path}-${this.#tries}`
    Effect.runSync(this.#fill(path, this.#platform.blockingDisk))
    return this.#madeAt(path)
  }

  make(): Effect.Effect<string, IoFailed> {
    return Effect.suspend(() => {
      if (this.isMade) return Effect.succeed(this.use())
      // A path of its own, since `use` cannot wait for a copy that is under way.
      const path = `${this.path}-awaited`
      const once = Effect.cached(Effect.uninterruptible(this.#fill(path, this.#platform.disk)))
      return Effect.map(
        Effect.flatMap(once, (filling) => (this.#making ??= filling)),
        () => this.#madeAt(path)
      )
    })
  }

  #fill(to: string, disk: Disk | undefined): Effect.Effect<void, IoFailed> {
    const files = this.#files()
    return Effect.provideContext(Stage.write(files, [{ path: "", node: files.tree, to }], disk), this.#services)
  }

  /** The first copy that is finished stays the folder. */
  #madeAt(path: string): string {
    if (!this.isMade) this.path = path
    this.isMade = true
    return this.#platform.native(this.path)
  }
}

/** A folder that will hold `files`. Where the disk has no blocking calls, it is made at once. */
export const holding = (files: () => Files): Effect.Effect<Folder, IoFailed, Run | Contents> =>
  Effect.contextWith((services: Context.Context<Run | Contents>) => {
    const { platform, scratch } = Context.get(services, Run)
    return Effect.flatMap(scratch, (path) => {
      const folder = new OnDemand(path, files, services)
      return platform.blockingDisk === undefined ? Effect.as(folder.make(), folder) : Effect.succeed(folder)
    })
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

export const list = (contents: Contents["Service"], files: Files): Array<StepFile> =>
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

/** A path at which nothing lies, and whose name tells a command's author why. */
export const withheld = (folder: Folder, variable: string): string =>
  join(folder.path, `made-only-if-the-command-names-${variable}`)

/** The bytes of each step's last outputs, named by their digests. A fresh step's lost outputs are restored from here. */
import * as Effect from "effect/Effect"
import * as Digest from "../disk/Digest.ts"
import { ensureFolder } from "../disk/OutDir.ts"
import { join } from "../disk/paths.ts"
import { namesIn } from "../disk/Platform.ts"
import { Run } from "../disk/Run.ts"
import { Contents } from "../files/Contents.ts"
import type { Files } from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import type { IoFailed } from "../report/Errors.ts"

export interface Kept {
  /** For a file that an earlier build kept or borrowed. */
  readonly locate: (file: Tree.File) => string
  /** Takes the bytes of `entries` over, but for those that are `borrowed`, and gives where they are now. */
  readonly add: (
    files: Files,
    entries: ReadonlyArray<readonly [string, Tree.Node]>,
    borrowed: ReadonlySet<Digest.Digest> | undefined
  ) => Effect.Effect<Files["locate"], IoFailed, Contents>
  readonly retain: (tree: Tree.Folder) => Effect.Effect<void>
}

const prefix = "kept-"

const folderName = (step: string) => prefix + Digest.hex(step).slice(0, 24)

/** In hexadecimal, for disks that ignore letter case. */
const fileName = (digest: Digest.Digest) => Buffer.from(digest, "base64url").toString("hex")

/** Finding what is no longer needed decodes the whole tree, so in a larger one some of it is left to add up first. */
const smallTree = 1000

/** Without `isKnown`, whatever lies in the step's folder is not trusted. */
export const open = Effect.fnUntraced(function* (
  step: string,
  isKnown: boolean,
  lenders: ReadonlyArray<Files>
): Effect.fn.Return<Kept, never, Run> {
  const { home, platform, readOnly, scratch, state } = yield* Run
  const { disk } = platform
  const folder = join(home, folderName(step))
  const pathOf = (name: string) => join(folder, name)
  const names = new Set(isKnown ? yield* namesIn(platform, folder) : [])
  const prepare = yield* Effect.cached(
    Effect.gen(function* () {
      if (!isKnown) yield* disk.remove(folder)
      yield* ensureFolder(platform, folder)
      // Some outputs are private, and these copies have lost their modes.
      yield* Effect.ignore(disk.setMode(folder, 0o700))
    }).pipe(Effect.uninterruptible)
  )
  let lent: Map<Digest.Digest, () => string> | undefined

  return {
    locate: ({ digest }) => {
      if (names.has(fileName(digest))) return pathOf(fileName(digest))
      lent ??= new Map(
        lenders.flatMap((files) =>
          Tree.files(files.tree).map(([path, file]) => [file.digest, () => files.locate(path, file)] as const)
        )
      )
      return lent.get(digest)?.() ?? pathOf(fileName(digest))
    },
    add: Effect.fnUntraced(function* (files, entries, borrowed) {
      if (readOnly) return files.locate
      const contents = yield* Contents
      for (const [path, file] of entries) {
        if (file.kind !== "file" || borrowed?.has(file.digest) === true) continue
        const name = fileName(file.digest)
        const isHeld = file.stamp === undefined
        if (!names.has(name)) {
          yield* prepare
          const copy = Effect.flatMap(scratch, (to) =>
            Effect.andThen(contents.copy(files, { path, file }, to, disk), disk.rename(to, pathOf(name)))
          )
          // A step may have left the file in a folder that is read-only.
          yield* isHeld ? copy : Effect.catch(disk.rename(files.locate(path, file), pathOf(name)), () => copy)
          names.add(name)
        }
        if (isHeld) contents.release(file.digest)
      }
      return (path: string, file: Tree.File) =>
        names.has(fileName(file.digest)) ? pathOf(fileName(file.digest)) : files.locate(path, file)
    }),
    retain: Effect.fnUntraced(function* (tree) {
      const needed = state.getJson<number>(step, "kept") ?? 0
      if (readOnly || needed + names.size === 0 || (tree.count > smallTree && names.size <= needed * 1.1)) return
      const wanted = new Set(names.size === 0 ? [] : Tree.files(tree).map(([, { digest }]) => fileName(digest)))
      for (const name of names)
        if (!wanted.has(name) && names.delete(name)) yield* Effect.ignore(disk.remove(pathOf(name)))
      if (names.size > 0) return state.setJson(step, "kept", names.size)
      state.delete(step, "kept")
      yield* Effect.ignore(disk.remove(folder))
    })
  }
})

/** Whether `file`, as reports name it, is a kept one. */
export const holds = ({ home, platform }: Run["Service"], file: string): boolean =>
  platform.resolve(file).startsWith(join(home, prefix))

/** Removes the kept outputs of all other steps. */
export const retainSteps = Effect.fnUntraced(function* (
  steps: ReadonlyArray<string>
): Effect.fn.Return<void, never, Run> {
  const { home, platform } = yield* Run
  const found = (yield* namesIn(platform, home)).filter((name) => name.startsWith(prefix))
  const known = new Set(found.length === 0 ? [] : steps.map(folderName))
  for (const name of found) if (!known.has(name)) yield* Effect.ignore(platform.disk.remove(join(home, name)))
})

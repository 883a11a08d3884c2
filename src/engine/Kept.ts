/** The bytes of each step's last outputs, named by their digests. A fresh step's lost outputs are restored from here. */
import * as Effect from "effect/Effect"
import * as Digest from "../disk/Digest.ts"
import { ensureFolder } from "../disk/OutDir.ts"
import { contains, join } from "../disk/paths.ts"
import { namesIn } from "../disk/Platform.ts"
import { Run } from "../disk/Run.ts"
import { Contents } from "../files/Contents.ts"
import type { Files } from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import type { IoFailed } from "../report/Errors.ts"

/** One step's folder of kept files, in one run. */
export interface Kept {
  readonly run: Run["Service"]
  readonly step: string
  /** The names of the files in the folder. */
  readonly names: Set<string>
  /** Whether the state knows of the folder. If not, whatever lies there is not trusted. */
  readonly isKnown: boolean
  /** Whether other users may read it, and so share the outDir. */
  readonly isPublic: boolean
  /** The files that the step's outputs may have borrowed. */
  readonly lenders: ReadonlyArray<Files>
  /** These are worked out on first use, since most steps keep nothing. */
  folder?: string
  lent?: Map<Digest.Digest, () => string>
  making?: Effect.Effect<void, IoFailed>
}

const prefix = "kept-"

const folderName = (step: string) => prefix + Digest.hex(step).slice(0, 24)

/** In hexadecimal, for disks that ignore letter case. */
const fileName = (digest: Digest.Digest) => Buffer.from(digest, "base64url").toString("hex")

/** Finding what is no longer needed decodes the whole tree, so in a larger one some of it is left to add up first. */
const smallTree = 1000

const folderOf = (kept: Kept) => (kept.folder ??= join(kept.run.home, folderName(kept.step)))

const pathOf = (kept: Kept, name: string) => join(folderOf(kept), name)

export const open = (
  run: Run["Service"],
  step: string,
  { isKnown, isPublic, lenders }: Pick<Kept, "isKnown" | "isPublic" | "lenders">
): Effect.Effect<Kept> =>
  Effect.mapEager(isKnown ? namesIn(run.platform, join(run.home, folderName(step))) : Effect.undefined, (names) => ({
    run,
    step,
    names: new Set(names),
    isKnown,
    isPublic,
    lenders
  }))

/** For a file that an earlier build kept or borrowed. */
export const locate = (kept: Kept, { digest }: Tree.File): string => {
  const name = fileName(digest)
  if (kept.names.has(name)) return pathOf(kept, name)
  kept.lent ??= new Map(
    kept.lenders.flatMap((files) =>
      Tree.files(files.tree).map(([path, file]) => [file.digest, () => files.locate(path, file)] as const)
    )
  )
  return kept.lent.get(digest)?.() ?? pathOf(kept, name)
}

const makeFolder = Effect.fnUntraced(function* (kept: Kept) {
  const { platform } = kept.run
  if (!kept.isKnown) yield* platform.disk.remove(folderOf(kept))
  yield* ensureFolder(platform, folderOf(kept))
  // A copy here lies outside any private folder that guards its source or its place in the project.
  if (!kept.isPublic) yield* Effect.ignore(platform.disk.setMode(folderOf(kept), 0o700))
}, Effect.uninterruptible)

const prepare = (kept: Kept) =>
  kept.making ?? Effect.flatMap(Effect.cached(makeFolder(kept)), (making) => (kept.making ??= making))

/** Takes the bytes of `entries` over, but for those that are `borrowed`, and gives where they are now. */
export const add = Effect.fnUntraced(function* (
  kept: Kept,
  files: Files,
  entries: ReadonlyArray<readonly [string, Tree.Node]>,
  borrowed: ReadonlySet<Digest.Digest> | undefined
): Effect.fn.Return<Files["locate"], IoFailed, Contents> {
  const { names, run } = kept
  const { disk } = run.platform
  if (run.readOnly) return files.locate
  const contents = yield* Contents
  for (const [path, file] of entries) {
    if (file.kind !== "file" || borrowed?.has(file.digest) === true) continue
    const name = fileName(file.digest)
    const isHeld = file.stamp === undefined
    if (!names.has(name)) {
      yield* prepare(kept)
      const copy = Effect.flatMap(run.scratch, (to) =>
        Effect.andThen(contents.copy(files, { path, file }, to, disk), disk.rename(to, pathOf(kept, name)))
      )
      // A step may have left the file in a folder that is read-only.
      yield* isHeld ? copy : Effect.catch(disk.rename(files.locate(path, file), pathOf(kept, name)), () => copy)
      names.add(name)
    }
    if (isHeld) contents.release(file.digest)
  }
  return (path, file) =>
    names.has(fileName(file.digest)) ? pathOf(kept, fileName(file.digest)) : files.locate(path, file)
})

const removeUnneeded = Effect.fnUntraced(function* (kept: Kept, tree: Tree.Folder) {
  const { names, step } = kept
  const { platform, state } = kept.run
  const wanted = new Set(names.size === 0 ? [] : Tree.files(tree).map(([, { digest }]) => fileName(digest)))
  for (const name of names)
    if (!wanted.has(name) && names.delete(name)) yield* Effect.ignore(platform.disk.remove(pathOf(kept, name)))
  if (names.size > 0) return state.setJson(step, "kept", names.size)
  state.delete(step, "kept")
  yield* Effect.ignore(platform.disk.remove(folderOf(kept)))
})

/** Removes the files that `tree` does not have. */
export const retain = (kept: Kept, tree: Tree.Folder): Effect.Effect<void> => {
  const { names, run, step } = kept
  const needed = run.state.getJson<number>(step, "kept") ?? 0
  const canWait = needed + names.size === 0 || (tree.count > smallTree && names.size <= needed * 1.1)
  return run.readOnly || canWait ? Effect.void : removeUnneeded(kept, tree)
}

/** Whether `error` says that one of the kept files of `step` is gone, altered or unreadable. */
export const isLoss = ({ home, platform }: Run["Service"], step: string, { code, file }: IoFailed): boolean =>
  (code === "CHANGED" || code === "EACCES") && contains(join(home, folderName(step)), platform.resolve(file))

/** Removes the kept outputs of all other steps. */
export const retainSteps = Effect.fnUntraced(function* (
  steps: ReadonlyArray<string>
): Effect.fn.Return<void, never, Run> {
  const { home, platform } = yield* Run
  const found = (yield* namesIn(platform, home)).filter((name) => name.startsWith(prefix))
  const known = new Set(found.length === 0 ? [] : steps.map(folderName))
  for (const name of found) if (!known.has(name)) yield* Effect.ignore(platform.disk.remove(join(home, name)))
})

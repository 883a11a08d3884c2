/** `pick` and `rename`, for an entry of `skills.from`. */
import * as Effect from "effect/Effect"
import { join, nameOf, parentOf } from "../disk/paths.ts"
import { namesIn } from "../disk/Platform.ts"
import { Run } from "../disk/Run.ts"
import { Contents } from "../files/Contents.ts"
import * as Files from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import { InvalidConfig } from "../report/Errors.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import { didYouMean, some } from "../report/wording.ts"
import { findSkills, skillFileIn } from "./discover.ts"
import type { SourceFolder } from "./readFolder.ts"

export interface Choice {
  /** Where in the config it stands. */
  readonly file: string | undefined
  readonly key: string
  readonly pick: ReadonlyArray<string> | undefined
  readonly rename: Readonly<Record<string, string>>
}

/** `files` has only what `pick` admits. */
export const choose = Effect.fnUntraced(function* (
  files: Files.Files,
  { label, nested, path: folder }: SourceFolder & { readonly nested: boolean },
  { file, key, pick, rename }: Choice
): Effect.fn.Return<Files.Files, Failure, Run | Contents> {
  const { platform } = yield* Run
  const contents = yield* Contents
  const skills = findSkills(files.tree, nested)
  const known = skills.found.map(({ path }) => parentOf(path))
  const errors: Array<InvalidConfig> = []
  for (const path of (pick ?? []).filter((picked) => Tree.at(files.tree, picked)?.kind !== "folder")) {
    const names = (yield* namesIn(platform, join(folder, parentOf(path))))
      .filter((name) => !name.startsWith("."))
      .map((name) => join(parentOf(path), name))
    errors.push(
      new InvalidConfig({
        file,
        key: `${key}.pick`,
        reason: `${label} has no folder "${path}". ${didYouMean(path, names, `It has ${some(names.toSorted(), 10)}.`)}`
      })
    )
  }
  for (const path of Object.keys(rename).filter((old) => !known.includes(old))) {
    errors.push(
      new InvalidConfig({
        file,
        key: `${key}.rename`,
        reason: `No skill "${path}" is taken from ${label}. ${didYouMean(path, known, "Name the folder of one that is.")}`
      })
    )
  }
  if (errors.length === 0 && known.length === 0) {
    const mend =
      skills.unloaded.length > 0 && !nested
        ? "Set `nested: true` for those in category folders."
        : "Name a folder that has a folder for each skill."
    errors.push(new InvalidConfig({ file, key, reason: `${label} holds no skill. ${mend}` }))
  }
  yield* refuse(errors)
  if (Object.keys(rename).length === 0) return files

  const { withName } = yield* Effect.promise(() => import("./withName.ts"))
  const renamed: Array<Files.Files> = []
  for (const [old, name] of Object.entries(rename)) {
    const { name: fileName, node } = skillFileIn(Tree.folderAt(files.tree, old))!
    const path = join(old, fileName)
    const [changed] =
      node.kind === "file"
        ? yield* contents.read(files, [{ path, file: node }], (bytes) => contents.hold(withName(bytes, name), node))
        : [node]
    const moved = Files.moved({ ...files, tree: Tree.put(files.tree, path, changed) }, old, join(parentOf(old), name))
    renamed.push(Files.ownedBy(moved, `the renamed ${join(label, nameOf(old))}`))
  }
  const rest = Files.without(files, Object.keys(rename))
  const merged = Files.merge([rest, ...renamed])
  yield* refuse(merged.conflicts)
  return merged.files
})

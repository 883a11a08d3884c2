/** Holds what a step wrote against what it declares. */
import { bare, contains } from "../disk/paths.ts"
import * as Tree from "../files/Tree.ts"
import * as TreeDiff from "../files/TreeDiff.ts"
import { MissingOutput } from "../report/Errors.ts"
import { type Warning, warning } from "../report/Warning.ts"
import { some } from "../report/wording.ts"

/** Whether a file, or else a folder, at `path` may be among the outputs. */
export const allows = (declared: ReadonlyArray<string>, path: string, isFolder: boolean): boolean =>
  declared.some((output) => {
    if (isFolder) return output.startsWith(`${path}/`) || (output.endsWith("/") && contains(output, path))
    return output.endsWith("/") ? path.startsWith(output) : path === output
  })

/** The declared folders, empty. */
export const folders = (declared: ReadonlyArray<string>): Tree.Folder =>
  Tree.of(
    declared
      .filter((output) => output.endsWith("/"))
      .toSorted()
      .map((output) => [bare(output), Tree.empty])
  )

export const missing = (step: string, declared: ReadonlyArray<string>, tree: Tree.Folder): Array<MissingOutput> =>
  declared
    .filter((output) => {
      const kind = Tree.at(tree, output)?.kind
      return output.endsWith("/") ? kind === "file" : kind !== "file"
    })
    .map((output) => new MissingOutput({ step, output }))

/** Drops what the step did not declare, so that no other step comes to rely on it. */
export const declaredPart = (
  step: string,
  declared: ReadonlyArray<string>,
  written: Tree.Folder,
  warn: (warning: Warning) => void
): Tree.Folder => {
  const tree = TreeDiff.pick(written, declared)
  const undeclared = TreeDiff.strays(written, tree)
  if (undeclared.length === 0) return written
  const text = `Step "${step}" also wrote ${some(undeclared)}, which is dropped. Add it to \`outputs\` to keep it.`
  warn(warning("UndeclaredOutput", text, { step }))
  return tree
}

const holdsFile = (node: Tree.Node | undefined): boolean =>
  node !== undefined && (node.kind !== "folder" || [...node.entries.values()].some(holdsFile))

export const emptyWarnings = (step: string, declared: ReadonlyArray<string>, tree: Tree.Folder): Array<Warning> =>
  declared
    .filter((output) => !holdsFile(Tree.at(tree, output)))
    .map((output) =>
      warning("EmptyOutput", `Step "${step}" left ${output} empty. It must write under \`out\` ($BXAGENTS_OUT).`, {
        step
      })
    )

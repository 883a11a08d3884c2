/** Which folders of the skills folders are skills, and which entries lose to an earlier folder's. */
import { fold, join, nameOf, parentOf } from "../disk/paths.ts"
import * as Tree from "../disk/Tree.ts"
import * as TreeDiff from "../disk/TreeDiff.ts"
import { type Warning, warning } from "../report/Warning.ts"
import { counted, some } from "../report/wording.ts"
import { isSkillFileName, type SkillFile, skillFileName } from "./Skill.ts"

export interface SkillsFolder {
  /** From the root. */
  readonly label: string
  readonly tree: Tree.Folder
}

/** An entry of one of the skills folders that is not copied. */
export interface Shadowed {
  readonly dir: number
  readonly path: string
}

export interface Discovery {
  readonly skillFiles: ReadonlyArray<SkillFile>
  readonly shadowed: ReadonlyArray<Shadowed>
  readonly warnings: ReadonlyArray<Warning>
}

const skillFileIn = (folder: Tree.Folder): { readonly name: string; readonly node: Tree.Node } | undefined => {
  const exact = folder.peek(skillFileName)
  if (exact !== undefined && exact.kind !== "folder") return { name: skillFileName, node: exact }
  for (const [name, node] of folder.entries) if (isSkillFileName(name) && node.kind !== "folder") return { name, node }
  return undefined
}

const isCategory = (node: Tree.Node | undefined): node is Tree.Folder =>
  node?.kind === "folder" && skillFileIn(node) === undefined

/** Category folders merge where skills are nested; any other entry belongs whole to the first folder that has it. */
const losers = (earlier: Tree.Folder, later: Tree.Folder, nested: boolean, path = ""): Array<string> => {
  const taken = new Set([...earlier.entries.keys()].map(fold))
  return [...later.entries].flatMap(([name, node]) => {
    const rival = earlier.entries.get(name)
    // A folder that holds nothing to copy, as git leaves it behind, is in nobody's way.
    if (rival?.kind === "folder" && rival.count === 0 && node.kind === "folder") return []
    if (nested && isCategory(rival) && isCategory(node)) return losers(rival, node, nested, join(path, name))
    return taken.has(fold(name)) ? [join(path, name)] : []
  })
}

const ignoredWarning = (label: string, ignored: ReadonlyArray<string>, nested: boolean): Warning => {
  const files = ignored.map((path) => join(label, path))
  const mends = [
    ...(ignored.some((path) => !path.includes("/"))
      ? [`Move a SKILL.md that lies directly in ${label}/ into a folder of its own.`]
      : []),
    ...(!nested && ignored.some((path) => path.includes("/"))
      ? ["Set `skills: { nested: true }` to load those in category folders."]
      : [])
  ]
  return warning(
    "NestedSkillIgnored",
    `The app will not load ${counted(files.length, "skill")}: ${some(files)}. ${mends.join(" ")}`,
    { file: files[0], files }
  )
}

export const discover = (folders: ReadonlyArray<SkillsFolder>, nested: boolean): Discovery => {
  const skillFiles: Array<SkillFile> = []
  const shadowed: Array<Shadowed> = []
  const warnings: Array<Warning> = []
  let earlier = Tree.empty

  folders.forEach(({ label, tree: whole }, dir) => {
    const lost = dir === 0 ? [] : losers(earlier, whole, nested)
    for (const path of lost) {
      shadowed.push({ dir, path })
      warnings.push(
        warning(
          "SkillShadowed",
          `An earlier skills folder has its own ${path}, so this one is not copied. Rename or exclude it.`,
          { file: join(label, path) }
        )
      )
    }
    const tree = Tree.without(whole, lost)
    if (dir < folders.length - 1) earlier = TreeDiff.union(earlier, tree)

    const ignored: Array<string> = []
    const search = (folder: Tree.Folder, path: string, depth: number) => {
      const found = skillFileIn(folder)
      if (found !== undefined && (depth === 1 || (nested && depth > 1))) return add(join(path, found.name), found.node)
      if (found !== undefined) ignored.push(join(path, found.name))
      folder.entries.forEach((node, inner) => node.kind === "folder" && search(node, join(path, inner), depth + 1))
    }
    const add = (path: string, node: Tree.Node) => {
      // Any other kind of entry has its own error from the walk.
      if (node.kind !== "file") return
      const file = join(label, path)
      skillFiles.push({ dir, path, file, digest: node.digest, size: node.size })
      if (nameOf(path) !== skillFileName) {
        warnings.push(
          warning(
            "SkillFileCase",
            `Other tools look for ${join(parentOf(file), skillFileName)}, in that letter case. Rename it.`,
            { file }
          )
        )
      }
    }
    search(tree, "", 0)
    if (ignored.length > 0) warnings.push(ignoredWarning(label, ignored, nested))
  })
  return { skillFiles: skillFiles.toSorted((a, b) => (a.path < b.path ? -1 : 1)), shadowed, warnings }
}

/** Which folders of a skills folder are skills. */
import { memoize } from "effect/Function"
import { join } from "../disk/paths.ts"
import type * as Tree from "../files/Tree.ts"
import { isSkillFileName, skillFileName } from "./Skill.ts"

export const skillFileIn = (folder: Tree.Folder): { readonly name: string; readonly node: Tree.Node } | undefined => {
  const exact = folder.peek(skillFileName)
  if (exact !== undefined && exact.kind !== "folder") return { name: skillFileName, node: exact }
  for (const [name, node] of folder.entries) if (isSkillFileName(name) && node.kind !== "folder") return { name, node }
  return undefined
}

export interface Discovery {
  /** Each skill's file. */
  readonly found: ReadonlyArray<{ readonly path: string; readonly node: Tree.Node }>
  /** SKILL.md files that lie too high or too deep to be loaded. */
  readonly unloaded: ReadonlyArray<string>
  /** What lies where a skill's folder could, and is none. */
  readonly others: ReadonlyArray<readonly [path: string, node: Tree.Node]>
}

const discover = (tree: Tree.Folder, nested: boolean): Discovery => {
  const found: Array<Discovery["found"][number]> = []
  const unloaded: Array<string> = []
  const others: Array<Discovery["others"][number]> = []
  const search = (node: Tree.Node, path: string, depth: number) => {
    const mayBeSkill = depth === 1 || (nested && depth > 1)
    const file = node.kind === "folder" ? skillFileIn(node) : undefined
    if (file !== undefined && mayBeSkill) return void found.push({ path: join(path, file.name), node: file.node })
    if (file !== undefined) unloaded.push(join(path, file.name))
    if (mayBeSkill) others.push([path, node])
    if (node.kind === "folder") node.entries.forEach((inner, name) => search(inner, join(path, name), depth + 1))
  }
  search(tree, "", 0)
  return { found, unloaded, others }
}

const inFlat = memoize((tree: Tree.Folder) => discover(tree, false))
const inNested = memoize((tree: Tree.Folder) => discover(tree, true))

/** Several steps ask this of the same tree. */
export const findSkills = (tree: Tree.Folder, nested: boolean): Discovery => (nested ? inNested : inFlat)(tree)

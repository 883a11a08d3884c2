/** Comparing and combining trees. */
import * as Arr from "effect/Array"
import { bare, join, namesakes, parentOf } from "../disk/paths.ts"
import * as Tree from "./Tree.ts"

const equal = (one: Tree.Node, other: Tree.Node | undefined): boolean => {
  if (one === other || other === undefined) return one === other
  // As their signatures would say, without building two strings for each of thousands of folders.
  if (one.kind === "folder" && other.kind === "folder")
    return one.digest === other.digest && one.withheld === other.withheld
  return Tree.signature(one) === Tree.signature(other)
}

/** The topmost entries of `wanted` that `actual` lacks, or has with other content. */
export const missing = (wanted: Tree.Folder, actual: Tree.Folder, path = ""): Array<[string, Tree.Node]> => {
  const found: Array<[string, Tree.Node]> = []
  wanted.entries.forEach((node, name) => {
    const other = actual.entries.get(name)
    if (equal(node, other)) return
    if (node.kind !== "folder" || other?.kind !== "folder") found.push([join(path, name), node])
    else for (const entry of missing(node, other, join(path, name))) found.push(entry)
  })
  return found
}

/** The folders that both trees have, but with other permissions. */
export const withOtherMode = (wanted: Tree.Folder, actual: Tree.Folder, path = ""): Array<[string, Tree.Folder]> => {
  const found: Array<[string, Tree.Folder]> = []
  wanted.entries.forEach((node, name) => {
    const other = actual.entries.get(name)
    if (node.kind !== "folder" || other?.kind !== "folder" || equal(node, other)) return
    if (node.withheld !== other.withheld) found.push([join(path, name), node])
    found.push(...withOtherMode(node, other, join(path, name)))
  })
  return found
}

/** The topmost paths of `actual` at which `wanted` has nothing. */
export const strays = (actual: Tree.Folder, wanted: Tree.Folder, path = ""): Array<string> => {
  const found: Array<string> = []
  actual.entries.forEach((node, name) => {
    const other = wanted.entries.get(name)
    if (other === undefined) found.push(join(path, name))
    else if (node.kind === "folder" && other.kind === "folder" && !equal(node, other)) {
      for (const stray of strays(node, other, join(path, name))) found.push(stray)
    }
  })
  return found
}

/** All entries of both trees. Where they are not both folders, the first tree's stays. */
export const union = (first: Tree.Folder, second: Tree.Folder): Tree.Folder => {
  const entries = new Map(first.entries)
  for (const [name, node] of second.entries) {
    const other = entries.get(name)
    if (other === undefined) entries.set(name, node)
    else if (other !== node && other.kind === "folder" && node.kind === "folder") entries.set(name, union(other, node))
  }
  return Tree.folder(entries, { withheld: first.withheld })
}

export const unionAll = (trees: ReadonlyArray<Tree.Folder>): Tree.Folder => trees.reduce(union, Tree.empty)

/** Groups of paths in `wanted` that would be one entry on a disk that ignores letter case. What `actual` has already is skipped. */
export const caseTwins = (
  wanted: Tree.Folder,
  actual: Tree.Folder = Tree.empty,
  path = ""
): Array<[string, ...Array<string>]> => {
  const found = namesakes(wanted.entries.keys(), (name) => name).map((names) =>
    Arr.map(names, (name) => join(path, name))
  )
  wanted.entries.forEach((node, name) => {
    if (node.kind === "folder" && !equal(node, actual.entries.get(name)))
      found.push(...caseTwins(node, Tree.folderAt(actual, name), join(path, name)))
  })
  return found
}

/** What `tree` has at `paths`, and the folders that it has on the way to them. */
export const pick = (tree: Tree.Folder, paths: ReadonlyArray<string>): Tree.Folder =>
  unionAll(
    paths.map((given) => {
      const path = bare(given)
      const node = Tree.at(tree, path)
      if (node !== undefined) return Tree.put(Tree.empty, path, node)
      let folder = parentOf(path)
      while (Tree.at(tree, folder)?.kind !== "folder") folder = parentOf(folder)
      return folder === "" ? Tree.empty : Tree.put(Tree.empty, folder, Tree.empty)
    })
  )

/** What happened between two readings of a tree, in words: "a/x.md changed". */
export const describe = (before: Tree.Folder, after: Tree.Folder, path: string): Array<string> => [
  ...missing(after, before).map(([inner]) => `${join(path, inner)} ${Tree.at(before, inner) ? "changed" : "added"}`),
  ...strays(before, after, path).map((stray) => `${stray} removed`)
]

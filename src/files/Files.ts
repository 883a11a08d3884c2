/**
 * Files: a tree that also knows where its bytes are and where each file came from. Steps pass these along, and no bytes
 * are copied until something needs them in a folder.
 */
import { bare, fold, join } from "../disk/paths.ts"
import { OutputConflict } from "../report/Errors.ts"
import * as Tree from "./Tree.ts"

export interface Origin {
  /** Who brought it, in words: a source folder, or a step. */
  readonly owner: string
  /** Its name in reports. */
  readonly file: string
  /** The steps that made or changed it. */
  readonly steps: ReadonlyArray<string>
}

export interface Files {
  readonly tree: Tree.Folder
  readonly originOf: (path: string) => Origin
  /** Where on the disk the bytes of the file at `path` are, unless `Contents` has them in memory. */
  readonly locate: (path: string, file: Tree.File) => string
}

/** Files that lie in `folder` as they do in `tree`. `label` is that folder's name in reports. */
export const inFolder = (folder: string, tree: Tree.Folder, label: string): Files => ({
  tree,
  originOf: (path) => ({ owner: label, file: join(label, path), steps: [] }),
  locate: (path) => join(folder, path)
})

export const empty: Files = inFolder("", Tree.empty, "")

/** Only claims `paths` for `owner`, so that `merge` finds who else would write there. A path that ends in `/` can be shared. */
export const reserved = (owner: string, paths: ReadonlyArray<string>): Files =>
  inFolder("", Tree.of(paths.map((path) => [bare(path), path.endsWith("/") ? Tree.empty : Tree.placeholder])), owner)

/** The same files, with `owner` named in conflicts. */
export const ownedBy = (files: Files, owner: string): Files => ({
  ...files,
  originOf: (path) => ({ ...files.originOf(path), owner })
})

/** All of `files`, moved into the folder `folder`. */
export const under = (files: Files, folder: string): Files => {
  if (folder === "") return files
  const inner = (path: string) => path.slice(folder.length + 1)
  return {
    tree: Tree.put(Tree.empty, folder, files.tree),
    originOf: (path) => files.originOf(inner(path)),
    locate: (path, file) => files.locate(inner(path), file)
  }
}

/** What lies in the folder `folder`. */
export const within = (files: Files, folder: string): Files => ({
  tree: Tree.folderAt(files.tree, folder),
  originOf: (path) => files.originOf(join(folder, path)),
  locate: (path, file) => files.locate(join(folder, path), file)
})

/** The entry at `from` alone, placed at `to`. */
export const moved = (files: Files, from: string, to: string): Files => {
  const source = (path: string) => from + path.slice(to.length)
  return {
    tree: Tree.put(Tree.empty, to, Tree.at(files.tree, from)),
    originOf: (path) => files.originOf(source(path)),
    locate: (path, file) => files.locate(source(path), file)
  }
}

export const without = (files: Files, paths: ReadonlyArray<string>): Files => ({
  ...files,
  tree: Tree.without(files.tree, paths)
})

export interface Merged {
  /** Where parts conflict, the earliest one's entry. */
  readonly files: Files
  readonly conflicts: ReadonlyArray<OutputConflict>
  /** The topmost paths that one part has to itself, each with that part's index. */
  readonly places: ReadonlyMap<string, number>
}

interface Share {
  readonly part: number
  readonly name: string
  readonly node: Tree.Node
}

/**
 * Joins parts into one tree. Folders are shared, and anything else that two parts have at one path is a conflict. Letter
 * case is ignored for that, so that a project which builds on one disk builds on all.
 */
export const merge = (parts: ReadonlyArray<Files>): Merged => {
  const conflicts: Array<OutputConflict> = []
  const places = new Map<string, number>()

  const mergeFolders = (folders: ReadonlyArray<Share>, path: string): Tree.Folder => {
    const groups = new Map<string, Array<Share>>()
    let withheld = 0
    for (const { node: folder, part } of folders) {
      if (folder.kind !== "folder") continue
      withheld |= folder.withheld
      folder.entries.forEach((node, name) => {
        const key = fold(name)
        const group = groups.get(key)
        if (group === undefined) groups.set(key, [{ part, name, node }])
        else group.push({ part, name, node })
      })
    }

    const entries = new Map<string, Tree.Node>()
    for (const group of groups.values()) {
      const first = group[0]!
      const others = group.filter(({ part }) => part !== first.part)
      const rivals = others.filter(
        ({ name, node }) => name !== first.name || node.kind !== "folder" || first.node.kind !== "folder"
      )
      if (others.length > 0 && rivals.length === 0) {
        entries.set(first.name, mergeFolders([first, ...others], join(path, first.name)))
        group.splice(0, 1)
      } else if (rivals.length > 0) {
        const owners = [first, ...rivals].map(({ name, part }) => parts[part]!.originOf(join(path, name)).owner)
        conflicts.push(new OutputConflict({ output: join(path, rivals[0]!.name), owners }))
      }
      for (const { name, node, part } of group) {
        if (part !== first.part) continue
        entries.set(name, node)
        places.set(join(path, name), part)
      }
    }
    return Tree.folder(entries, { withheld })
  }

  const tree = mergeFolders(
    parts.map(({ tree: node }, part) => ({ part, name: "", node })),
    ""
  )
  const partAt = (path: string): Files => {
    // From the top, where most places lie.
    for (let end = 0; end !== -1;) {
      end = path.indexOf("/", end + 1)
      const part = places.get(end === -1 ? path : path.slice(0, end))
      if (part !== undefined) return parts[part]!
    }
    return parts.find((part) => Tree.at(part.tree, path) !== undefined) ?? empty
  }
  return {
    files: {
      tree,
      originOf: (path) => partAt(path).originOf(path),
      locate: (path, file) => partAt(path).locate(path, file)
    },
    conflicts,
    places
  }
}

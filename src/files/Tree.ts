/**
 * Immutable trees of files and folders. A folder's digest covers the names, bytes and permissions below it, so two
 * equal trees compare in one step, and unequal ones only along the paths that differ.
 */
import * as Digest from "../disk/Digest.ts"
import { join, nameOf, parentOf, partsOf } from "../disk/paths.ts"
import type { Permissions } from "../disk/Permissions.ts"
import { type Stamp, unsettled } from "../disk/Stamp.ts"

export interface File extends Permissions {
  readonly kind: "file"
  readonly digest: Digest.Digest
  readonly size: number
  readonly stamp?: Stamp | undefined
}

/** An entry that is neither a usable file nor a usable folder. It equals nothing that a build would write. */
export interface Other {
  readonly kind: "other"
  readonly stamp?: Stamp | undefined
}

export type Node = File | Folder | Other

export type Entries = ReadonlyMap<string, Node>

/** All of it may be worked out on first use, since a rebuild looks into few folders. */
export interface Folder extends Pick<Permissions, "withheld"> {
  readonly kind: "folder"
  readonly stamp: Stamp | undefined
  readonly entries: Entries
  readonly digest: Digest.Digest
  /** How many entries lie below, at any depth. */
  readonly count: number
  /** One entry, without the cost of the others. It equals the one in `entries`, but need not be the same object. */
  peek(name: string): Node | undefined
}

/** The digest and the count may be given where they are known. */
export type FolderOptions = Partial<Pick<Folder, "stamp" | "withheld" | "digest" | "count">>

class HeldFolder implements Folder {
  readonly kind = "folder"
  readonly entries: Entries
  readonly stamp: Stamp | undefined
  readonly withheld: number
  #digest: Digest.Digest | undefined
  #count: number | undefined

  constructor(entries: Entries, { count, digest, stamp, withheld = 0 }: FolderOptions) {
    this.entries = entries
    this.stamp = stamp
    this.withheld = withheld
    this.#digest = digest
    this.#count = count
  }

  get digest(): Digest.Digest {
    return (this.#digest ??= digestOf(this.entries))
  }

  get count(): number {
    if (this.#count !== undefined) return this.#count
    let count = this.entries.size
    this.entries.forEach((node) => (count += node.kind === "folder" ? node.count : 0))
    return (this.#count = count)
  }

  peek(name: string): Node | undefined {
    return this.entries.get(name)
  }
}

export const folder = (entries: Entries, options: FolderOptions = {}): Folder => new HeldFolder(entries, options)

/** Equal for nodes with the same content. */
export const signature = (node: Node): string => {
  if (node.kind === "other") return "?"
  return `${node.kind === "folder" ? "d" : node.executable ? "x" : "-"}${node.withheld || ""}${node.digest}`
}

export const digestOf = (entries: Entries): Digest.Digest => {
  let listing = ""
  for (const name of [...entries.keys()].toSorted()) listing += `${name}/${signature(entries.get(name)!)}/`
  return Digest.of(listing)
}

export const empty: Folder = folder(new Map())

export const at = (tree: Folder, path: string): Node | undefined => {
  let node: Node | undefined = tree
  for (const name of partsOf(path)) node = node?.kind === "folder" ? node.entries.get(name) : undefined
  return node
}

/** A tree under many edits. It copies each folder on their way once, and leaves the original as it is. */
export class Draft {
  /** Ask for digests only after the last edit. */
  tree: Folder
  readonly #copies = new Map<Node | undefined, Map<string, Node>>()

  constructor(original: Folder) {
    this.tree = original
  }

  /** Puts `node` at `path`, with any folders that it takes; `undefined` removes what is there. */
  set(path: string, node: Node | undefined): this {
    let holder = (this.tree = this.#own(this.tree))
    for (const name of partsOf(parentOf(path))) {
      const inner = this.#own(holder.entries.get(name))
      this.#copies.get(holder)!.set(name, inner)
      holder = inner
    }
    if (node === undefined) this.#copies.get(holder)!.delete(nameOf(path))
    else this.#copies.get(holder)!.set(nameOf(path), node)
    return this
  }

  #own(node: Node | undefined): Folder {
    const original = node?.kind === "folder" ? node : empty
    if (this.#copies.has(original)) return original
    const entries = new Map(original.entries)
    const copy = folder(entries, { stamp: unsettled(original.stamp), withheld: original.withheld })
    this.#copies.set(copy, entries)
    return copy
  }
}

export const put = (tree: Folder, path: string, node: Node | undefined): Folder => new Draft(tree).set(path, node).tree

/** The folder at `path`; an empty one where there is none. */
export const folderAt = (tree: Folder, path: string): Folder => {
  const node = at(tree, path)
  return node?.kind === "folder" ? node : empty
}

export const of = (entries: Iterable<readonly [path: string, node: Node]>): Folder => {
  const draft = new Draft(empty)
  for (const [path, node] of entries) draft.set(path, node)
  return draft.tree
}

export const without = (tree: Folder, paths: ReadonlyArray<string>): Folder =>
  paths.reduce((draft, path) => draft.set(path, undefined), new Draft(tree)).tree

/** Every entry with its path, parents first. */
export const descendants = (tree: Folder, path = "", found: Array<[string, Node]> = []): Array<[string, Node]> => {
  tree.entries.forEach((node, name) => {
    const inner = join(path, name)
    found.push([inner, node])
    if (node.kind === "folder") descendants(node, inner, found)
  })
  return found
}

export const files = (tree: Folder, path = ""): Array<[string, File]> =>
  descendants(tree, path).filter((entry): entry is [string, File] => entry[1].kind === "file")

const mostListedAtOnce = 1000

/** The files that `node` is or holds, if it lies at `path`. */
export const filesAt = (path: string, node: Node | undefined): Array<[string, File]> =>
  node?.kind === "folder" ? files(node, path) : node?.kind === "file" ? [[path, node]] : []

/** The same, without ever holding all of a large tree as a list. */
export function* eachFileAt(path: string, node: Node): Generator<[string, File]> {
  if (node.kind !== "folder" || node.count <= mostListedAtOnce) return yield* filesAt(path, node)
  for (const [name, inner] of node.entries) yield* eachFileAt(join(path, name), inner)
}

/** Stands for content that is not known yet. */
export const placeholder: Other = { kind: "other" }

/** How many entries that are no folders `node` is or holds. */
export const leafCount = (node: Node): number => {
  if (node.kind !== "folder") return 1
  let count = 0
  node.entries.forEach((inner) => (count += leafCount(inner)))
  return count
}

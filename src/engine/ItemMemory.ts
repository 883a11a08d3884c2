/**
 * What a step's items gave, from one build to the next. Their files are stored as one merged tree, and each item
 * remembers the places in it that are its own, so that replacing one item among thousands decodes none of the others.
 */
import * as Effect from "effect/Effect"
import * as Digest from "../disk/Digest.ts"
import { contains } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import type { Contents } from "../files/Contents.ts"
import * as Files from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import * as TreeCodec from "../files/TreeCodec.ts"
import * as TreeDiff from "../files/TreeDiff.ts"
import type { OutputConflict } from "../report/Errors.ts"
import type { Failure } from "../report/Failure.ts"
import type { Warning } from "../report/Warning.ts"
import type { Made } from "./Items.ts"
import * as Kept from "./Kept.ts"
import type { Digests } from "./Reads.ts"

/** What the memory has to know of a step. */
export interface Source {
  readonly originOf: (path: string, key: string | undefined) => Files.Origin
  /** True if its files can hold nothing private. */
  readonly isPublic?: boolean
  /** The files that items may have borrowed. */
  readonly lenders?: () => Effect.Effect<ReadonlyArray<Files.Files>, Failure>
}

/** The items that have succeeded, in order. */
export interface Done {
  readonly results: ReadonlyArray<Entry>
  readonly files: Files.Files
  readonly digest: () => Digest.Digest
}

export interface Entry {
  readonly key: string
  /** Covers all that the item declared. */
  id: string
  readonly reads: Digests
  readonly result: Made["result"]
  readonly warnings: ReadonlyArray<Warning>
  /** The topmost paths of the merged tree that hold only this item's files. */
  places: ReadonlyArray<string>
  /** Its folders that the places do not imply: empty or private ones, which it may share. */
  readonly folders: ReadonlyArray<readonly [path: string, withheld: number]>
  /** Present for an item that was made in this run. */
  readonly files: Files.Files | undefined
}

/** The id of an entry that no later build may use. */
export const unsound: string = ""

export interface Saved {
  readonly done: Done
  readonly conflicts: ReadonlyArray<OutputConflict>
}

export interface ItemMemory {
  readonly step: string
  readonly source: Source
  readonly earlier: ReadonlyMap<string, Entry>
  /** The distinct `reads` of the earlier entries. */
  readonly readSets: ReadonlyArray<Digests>
  /** The files of the earlier entries. */
  readonly tree: Tree.Folder
  readonly kept: Kept.Kept
  /** Whether some item's files are a need's own. */
  borrows: boolean
}

type Row = readonly [
  key: string,
  id: string,
  reads: number,
  places?: Entry["places"],
  folders?: Entry["folders"],
  warnings?: Entry["warnings"]
]

interface Stored {
  readonly rows: ReadonlyArray<Row>
  readonly readSets: ReadonlyArray<Digests>
  readonly borrows: boolean
}

const none: ReadonlyArray<never> = []

const nothingStored: Stored = { rows: none, readSets: none, borrows: false }

const entryOf = (row: Row, result: string, readSets: Stored["readSets"]): Entry => ({
  key: row[0],
  id: row[1],
  reads: readSets[row[2]]!,
  result,
  warnings: row[5] ?? none,
  places: row[3] ?? none,
  folders: row[4] ?? none,
  files: undefined
})

export const doneOf = (results: Done["results"], files: Files.Files = Files.empty): Done => ({
  results,
  files,
  digest: () =>
    results.every(({ result }) => typeof result === "string")
      ? Digest.of(files.tree.digest + results.map(({ result }) => `\n${result as string}`).join(""))
      : Digest.unique()
})

export const nothingDone: Done = doneOf([])

/** Without `reuses`, it starts empty. */
export const open = Effect.fnUntraced(function* (
  step: string,
  source: Source,
  reuses: boolean
): Effect.fn.Return<ItemMemory, Failure, Run> {
  const run = yield* Run
  const { state } = run
  const { borrows, readSets, rows } = (reuses && state.getJson<Stored>(step, "items")) || nothingStored
  // JSON has no raw line ends, so results need no escaping.
  const results = rows.length === 0 ? none : state.get(step, "results")!.toString().split("\n")
  const earlier = new Map<string, Entry>()
  rows.forEach((row, at) => earlier.set(row[0], entryOf(row, results[at]!, readSets)))
  const bytes = rows.length === 0 ? undefined : state.get(step, "files")
  const lenders = borrows && source.lenders !== undefined ? yield* source.lenders() : none
  const kept = yield* Kept.open(run, step, {
    isKnown: bytes !== undefined,
    isPublic: source.isPublic === true,
    lenders
  })
  const tree = bytes === undefined ? Tree.empty : TreeCodec.decode(bytes).tree
  return { step, source, earlier, readSets, tree, kept, borrows }
})

const filesOf = ({ kept, source }: ItemMemory, tree: Tree.Folder, entries: ReadonlyArray<Entry>): Files.Files => ({
  tree,
  locate: (_path, file) => Kept.locate(kept, file),
  originOf: (path) => {
    // Only a conflict asks for the owner, and finding the item takes a search.
    const { file, steps } = source.originOf(path, undefined)
    const keyAt = () =>
      entries.find(({ places }) => places.some((place) => contains(place, path) || contains(path, place)))?.key
    return {
      file,
      steps,
      get owner() {
        return source.originOf(path, keyAt()).owner
      }
    }
  }
})

/** What the items gave when they last ran. */
export const recall = (step: string, source: Source): Effect.Effect<Done, Failure, Run> =>
  Effect.map(open(step, source, true), (memory) => {
    const entries = [...memory.earlier.values()]
    return doneOf(entries, filesOf(memory, memory.tree, entries))
  })

export const withoutFiles = (
  key: string,
  id: string,
  { reads = none, result }: Made,
  warnings: ReadonlyArray<Warning> = none
): Entry => ({ key, id, reads, result, warnings, places: none, folders: none, files: undefined })

/** Gives the entry for an item that has succeeded, once its files are safe. */
export const keep = (
  memory: ItemMemory,
  key: string,
  id: string,
  made: Made,
  warnings: ReadonlyArray<Warning>
): Effect.Effect<Entry, Failure, Run | Contents> => {
  const { borrowed, files } = made
  const entry = withoutFiles(key, id, made, warnings)
  if (files === undefined || files.tree.count === 0) return Effect.succeed(entry)
  memory.borrows ||= borrowed !== undefined && borrowed.size > 0
  const all = Tree.descendants(files.tree)
  const folders = all.flatMap(([path, node]) =>
    node.kind === "folder" && (node.count === 0 || node.withheld !== 0) ? [[path, node.withheld] as const] : []
  )
  return Effect.map(Kept.add(memory.kept, files, all, borrowed), (locate) => ({
    ...entry,
    folders,
    files: { tree: files.tree, locate, originOf: (path) => memory.source.originOf(path, key) }
  }))
}

/** The part of the earlier tree that belongs to `entries`. */
const shareOf = (tree: Tree.Folder, entries: ReadonlyArray<Entry>): Tree.Folder => {
  const draft = new Tree.Draft(Tree.empty)
  const folders = new Map(
    entries.flatMap((entry) => entry.folders).toSorted(([a, one], [b, other]) => a.length - b.length || one - other)
  )
  for (const [path, withheld] of folders) draft.set(path, Tree.folder(new Map(), { withheld }))
  for (const { places } of entries) for (const place of places) draft.set(place, Tree.at(tree, place))
  return draft.tree
}

/** Merges the items' files, and notes in each entry which places in the result are its own. */
const mergeItems = (memory: ItemMemory, entries: ReadonlyArray<Entry>): Saved => {
  const old = entries.filter(({ files }) => files === undefined)
  const made = entries.filter(({ files }) => files !== undefined)
  const base = filesOf(memory, shareOf(memory.tree, old), old)
  const { conflicts, files, places } = Files.merge([base, ...made.map((entry) => entry.files!)])

  const placesOf = Array.from({ length: made.length + 1 }, (): Array<string> => [])
  places.forEach((part, place) => placesOf[part]!.push(place))
  made.forEach((entry, at) => (entry.places = placesOf[at + 1]!))
  // A new item may have moved into a folder that an old one had to itself. A place that the merge lists has one owner.
  const isShared = (place: string) => !places.has(place) && Tree.at(files.tree, place) !== Tree.at(base.tree, place)
  for (const entry of made.length === 0 ? none : old) {
    if (!entry.places.some(isShared)) continue
    entry.places = entry.places.flatMap((place) =>
      isShared(place) ? placesOf[0]!.filter((own) => contains(place, own)) : place
    )
  }
  for (const entry of conflicts.length === 0 ? none : made) {
    const { tree } = entry.files!
    if (conflicts.some(({ output }) => Tree.at(tree, output)) || TreeDiff.missing(tree, files.tree).length > 0)
      entry.id = unsound
  }
  return { done: doneOf(entries, files), conflicts }
}

const toStored = (entries: ReadonlyArray<Entry>, borrows: boolean): Stored => {
  const readSets: Array<Digests> = []
  const [byText, byIdentity] = [new Map<string, number>(), new Map<Digests, number>()]
  const numberOf = (reads: Digests) =>
    byIdentity.getOrInsertComputed(reads, () =>
      byText.getOrInsertComputed(JSON.stringify(reads), () => readSets.push(reads) - 1)
    )
  const rows = entries.map(({ folders, id, key, places, reads, warnings }): Row => {
    if (folders.length + warnings.length > 0) return [key, id, numberOf(reads), places, folders, warnings]
    return places.length > 0 ? [key, id, numberOf(reads), places] : [key, id, numberOf(reads)]
  })
  return { rows, readSets, borrows }
}

const store = ({ borrows, kept, step }: ItemMemory, { files: { tree }, results: entries }: Done) => {
  const { state } = kept.run
  for (const slot of ["items", "results", "files"]) state.delete(step, slot)
  // With nothing remembered, the next run of a step that is never skipped need not note on the disk that it began.
  if (tree.count === 0 && entries.length > 0 && entries.every(({ id }) => id === unsound)) return
  state.setJson(step, "items", toStored(entries, borrows))
  state.set(step, "results", () => [
    Buffer.from(entries.map(({ result }) => (typeof result === "string" ? result : "")).join("\n"))
  ])
  if (tree.count > 0) state.set(step, "files", () => TreeCodec.encode(tree))
}

/** Replaces all that is remembered. */
export const save = (memory: ItemMemory, entries: ReadonlyArray<Entry>): Effect.Effect<Saved> =>
  Effect.suspend(() => {
    const hasFiles = memory.tree.count > 0 || entries.some(({ files }) => files !== undefined)
    const saved = hasFiles ? mergeItems(memory, entries) : { done: doneOf(entries), conflicts: none }
    store(memory, saved.done)
    return Effect.mapEager(Kept.retain(memory.kept, saved.done.files.tree), () => saved)
  })

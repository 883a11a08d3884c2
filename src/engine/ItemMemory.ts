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
  /** The files that items may have borrowed. */
  readonly lenders?: Effect.Effect<ReadonlyArray<Files.Files>, Failure>
}

/** The items that have succeeded, in order. */
export interface Done {
  readonly results: ReadonlyArray<Pick<Entry, "key" | "result">>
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
  readonly files?: Files.Files | undefined
}

/** The id of an entry that no later build may use. */
export const unsound: string = ""

export interface Saved {
  readonly done: Done
  readonly conflicts: ReadonlyArray<OutputConflict>
}

export interface ItemMemory {
  readonly earlier: ReadonlyMap<string, Entry>
  /** The distinct `reads` of the earlier entries. */
  readonly readSets: ReadonlyArray<Digests>
  readonly keep: (
    key: string,
    id: string,
    made: Made,
    warnings: ReadonlyArray<Warning>
  ) => Effect.Effect<Entry, Failure, Run | Contents>
  /** Replaces all that is remembered. */
  readonly save: (entries: ReadonlyArray<Entry>) => Effect.Effect<Saved, Failure, Run>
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

export const doneOf = (results: Done["results"], files: Files.Files = Files.empty): Done => ({
  results,
  files,
  digest: () =>
    results.every(({ result }) => typeof result === "string")
      ? Digest.of(files.tree.digest + results.map(({ result }) => `\n${result as string}`).join(""))
      : Digest.unique()
})

export const nothingDone: Done = doneOf([])

const load = Effect.fnUntraced(function* (step: string, source: Source, reuses: boolean) {
  const { state } = yield* Run
  const { borrows = false, readSets = [], rows = [] } = (reuses && state.getJson<Stored>(step, "items")) || {}
  // JSON has no raw line ends, so results need no escaping.
  const results = rows.length === 0 ? [] : state.get(step, "results")!.toString().split("\n")
  const entries = rows.map(([key, id, reads, places = none, folders = none, warnings = none], at): Entry => ({
    key,
    id,
    reads: readSets[reads]!,
    result: results[at]!,
    places,
    folders,
    warnings
  }))
  const bytes = rows.length === 0 ? undefined : state.get(step, "files")
  const kept = yield* Kept.open(
    step,
    bytes !== undefined,
    borrows && source.lenders !== undefined ? yield* source.lenders : []
  )
  return { entries, readSets, borrows, kept, tree: bytes === undefined ? Tree.empty : TreeCodec.decode(bytes).tree }
})

const filesOf = (tree: Tree.Folder, entries: ReadonlyArray<Entry>, source: Source, kept: Kept.Kept): Files.Files => ({
  tree,
  locate: (_path, file) => kept.locate(file),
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
  Effect.map(load(step, source, true), ({ entries, kept, tree }) =>
    doneOf(entries, filesOf(tree, entries, source, kept))
  )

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

export const open = Effect.fnUntraced(function* (
  step: string,
  source: Source,
  reuses: boolean
): Effect.fn.Return<ItemMemory, Failure, Run> {
  const { state } = yield* Run
  const { kept, readSets, ...before } = yield* load(step, source, reuses)
  let { borrows } = before
  const setNumbers = new Map<string, number>()

  const store = (entries: ReadonlyArray<Entry>, tree: Tree.Folder) => {
    // With nothing remembered, the next run of a step that is never skipped need not note on the disk that it began.
    if (tree.count === 0 && entries.length > 0 && entries.every(({ id }) => id === unsound))
      return ["items", "results", "files"].forEach((slot) => state.delete(step, slot))
    const sets: Array<Digests> = []
    const numbers = new Map<Digests, number>()
    const numberOf = (reads: Digests) => {
      if (!numbers.has(reads)) {
        const text = JSON.stringify(reads)
        if (!setNumbers.has(text)) setNumbers.set(text, sets.push(reads) - 1)
        numbers.set(reads, setNumbers.get(text)!)
      }
      return numbers.get(reads)!
    }
    const rows = entries.map(({ folders, id, key, places, reads, warnings }): Row => {
      if (folders.length + warnings.length > 0) return [key, id, numberOf(reads), places, folders, warnings]
      return places.length > 0 ? [key, id, numberOf(reads), places] : [key, id, numberOf(reads)]
    })
    state.setJson(step, "items", { rows, readSets: sets, borrows } satisfies Stored)
    state.set(step, "results", () => [
      Buffer.from(entries.map(({ result }) => (typeof result === "string" ? result : "")).join("\n"))
    ])
    if (tree.count === 0) state.delete(step, "files")
    else state.set(step, "files", () => TreeCodec.encode(tree))
  }

  return {
    earlier: new Map(before.entries.map((entry) => [entry.key, entry])),
    readSets,
    keep: (key, id, { borrowed, files, reads = none, result }, warnings) => {
      const entry = { key, id, reads, result, warnings, places: none, folders: none }
      if (files === undefined || files.tree.count === 0) return Effect.succeed(entry)
      borrows ||= borrowed !== undefined && borrowed.size > 0
      const all = Tree.descendants(files.tree)
      const folders = all.flatMap(([path, node]) =>
        node.kind === "folder" && (node.count === 0 || node.withheld !== 0) ? [[path, node.withheld] as const] : []
      )
      return Effect.map(kept.add(files, all, borrowed), (locate) => ({
        ...entry,
        folders,
        files: { tree: files.tree, locate, originOf: (path) => source.originOf(path, key) }
      }))
    },
    save: Effect.fnUntraced(function* (entries) {
      const [old, made] = [
        entries.filter(({ files }) => files === undefined),
        entries.filter(({ files }) => files !== undefined)
      ]
      const base = filesOf(shareOf(before.tree, old), old, source, kept)
      const { conflicts, files, places } = Files.merge([base, ...made.map((entry) => entry.files!)])

      const placesOf = Array.from({ length: made.length + 1 }, (): Array<string> => [])
      places.forEach((part, place) => placesOf[part]!.push(place))
      made.forEach((entry, at) => (entry.places = placesOf[at + 1]!))
      for (const entry of made.length === 0 ? [] : old) {
        // A new item may have moved into a folder that an old one had to itself.
        const isShared = (place: string) => Tree.at(files.tree, place) !== Tree.at(base.tree, place)
        if (!entry.places.some(isShared)) continue
        entry.places = entry.places.flatMap((place) =>
          isShared(place) ? placesOf[0]!.filter((own) => contains(place, own)) : place
        )
      }
      for (const entry of conflicts.length === 0 ? [] : made) {
        if (
          TreeDiff.missing(entry.files!.tree, files.tree).length +
            conflicts.filter(({ output }) => Tree.at(entry.files!.tree, output)).length >
          0
        )
          entry.id = unsound
      }
      store(entries, files.tree)
      yield* kept.retain(files.tree)
      return { done: doneOf(entries, files), conflicts }
    })
  }
})

/** Reads a folder into a tree, entering only what the last reading cannot vouch for. */
import * as Effect from "effect/Effect"
import {
  BrokenSymlink,
  type BuildError,
  type IoFailed,
  LimitExceeded,
  SymlinkCycle,
  UnsupportedFile
} from "../report/Errors.ts"
import { smallFileBytes } from "./Contents.ts"
import * as Digest from "./Digest.ts"
import { isFailure, meansAbsent } from "./Disk.ts"
import { contains, join } from "./paths.ts"
import type { Platform } from "./Platform.ts"
import { limits, mattersIn, type Rules } from "./Rules.ts"
import * as Stamp from "./Stamp.ts"
import * as Tree from "./Tree.ts"
import type { Watcher } from "./Watcher.ts"

export interface Request {
  readonly reader: string
  /** A real path. */
  readonly folder: string
  readonly stamp: Stamp.Stamp
  readonly label: string
  readonly rules: Rules
  readonly before: Tree.Folder | undefined
  /** The paths in `before` that may have changed, with all folders above them. */
  readonly stale: ReadonlySet<string>
  readonly trustsStamps: boolean
  readonly watcher: Watcher
  readonly onContent: (digest: Digest.Digest, content: Uint8Array) => void
}

export interface Reading {
  readonly tree: Tree.Folder
  /** What stood in the way. Each such entry is an `Other` in the tree, and is looked at again next time. */
  readonly faults: ReadonlyArray<BuildError>
}

interface Place {
  readonly name: string
  readonly path: string
  real: string
  /** Whether a link lies on the way. */
  linked: boolean
  readonly depth: number
  readonly parent: Place | undefined
  readonly before: Tree.Node | undefined
}

interface Unread {
  readonly name: string
  readonly path: string
  readonly size: number
  readonly stamp: Stamp.Stamp
}

const other: Tree.Other = { kind: "other" }

const fileOf = (digest: Digest.Digest, size: number, stamp: Stamp.Stamp): Tree.File => ({
  kind: "file",
  digest,
  size,
  executable: Stamp.isExecutable(stamp),
  stamp
})

const isAbove = (real: string, place: Place | undefined): boolean =>
  place !== undefined && (contains(real, place.real) || isAbove(real, place.parent))

export const walk = (platform: Platform, request: Request): Effect.Effect<Reading> => {
  const { describe, disk } = platform
  const { label, onContent, reader, rules, stale, watcher } = request
  const faults: Array<BuildError> = []
  const seen = { entries: 0, links: 0 }
  // Links can multiply a small tree beyond any memory, so each of their targets is read and held once.
  const linkedFolders = new Map<string, { readonly depth: number; readonly node: Tree.Node }>()

  const fault = (error: BuildError): Tree.Other => {
    faults.push(error)
    return other
  }
  const holds = (before: Tree.Node | undefined, stamp: Stamp.Stamp) =>
    request.trustsStamps && Stamp.proves(before?.stamp, stamp)
  const fileAt = (place: Place) => join(label, place.path)
  const count = (limit: keyof typeof seen, more: number, place: Place): Effect.Effect<void, LimitExceeded> =>
    (seen[limit] += more) > limits[limit] && rules.unlimited !== true
      ? Effect.fail(new LimitExceeded({ file: fileAt(place), limit }))
      : Effect.void

  /** Moves `place` to its link's target, and gives the target's stamp. */
  const follow = Effect.fnUntraced(function* (place: Place): Effect.fn.Return<Stamp.Stamp, BuildError> {
    const file = fileAt(place)
    if (rules.vetTarget === undefined) return yield* new UnsupportedFile({ file, reason: "link" })
    watcher.path(place.real)
    const real = yield* Effect.mapError(disk.realPath(place.real), (error) => {
      if (error.code === "ELOOP") return new SymlinkCycle({ file })
      return meansAbsent(error.code) ? new BrokenSymlink({ file }) : error
    })
    const unsafe = rules.vetTarget(real, file)
    if (unsafe !== undefined) return yield* unsafe
    if (isAbove(real, place.parent) && rules.isSpeltOut?.(place.path) !== true) return yield* new SymlinkCycle({ file })
    place.real = real
    place.linked = true
    return (yield* platform.stat(real)) ?? (yield* new BrokenSymlink({ file }))
  })

  const enter = (place: Place, stamp: Stamp.Stamp): Effect.Effect<Tree.Node, LimitExceeded> => {
    if (place.depth > limits.depth * (rules.unlimited === true ? 2 : 1)) {
      return Effect.succeed(fault(new LimitExceeded({ file: fileAt(place), limit: "depth" })))
    }
    if (!place.linked) return visit(place, stamp)
    const unsafe = rules.vetTarget?.(place.real, fileAt(place))
    if (unsafe !== undefined) return Effect.succeed(fault(unsafe))
    if (rules.dependsOnPath === true) return visit(place, stamp)
    const known = linkedFolders.get(place.real)
    if (known !== undefined && known.depth >= place.depth) {
      return Effect.as(count("entries", known.node.kind === "folder" ? known.node.count : 0, place), known.node)
    }
    return Effect.tap(visit(place, stamp), (node) =>
      Effect.sync(() => linkedFolders.set(place.real, { depth: place.depth, node }))
    )
  }

  const visit = Effect.fnUntraced(function* (
    folder: Place,
    folderStamp: Stamp.Stamp
  ): Effect.fn.Return<Tree.Node, LimitExceeded> {
    const admits = (name: string) => rules.admits?.(join(folder.path, name)) ?? true
    // A stamp from before the watcher came to a folder says nothing of the time in between.
    const wasFollowed = watcher.covers(reader, folder.real)
    watcher.folder(reader, folder.real, mattersIn(rules, folder.path))
    const earlier = folder.before?.kind === "folder" ? folder.before.entries : undefined
    const listing =
      earlier !== undefined && wasFollowed && holds(folder.before, folderStamp)
        ? [...earlier.keys()]
        : yield* Effect.catch(disk.list(folder.real), Effect.succeed)
    if (isFailure(listing)) return fault(listing)

    const entries = new Map<string, Tree.Node>()
    const places: Array<Place> = []
    let reused = 0
    for (const name of listing.toSorted()) {
      if (!admits(name)) continue
      const path = join(folder.path, name)
      const real = join(folder.real, name)
      const before = earlier?.get(name)
      const isFollowed = before?.kind === "folder" ? watcher.covers(reader, real) : wasFollowed
      entries.set(name, before ?? other)
      if (before === undefined || stale.has(path) || !isFollowed) {
        places.push({ name, path, real, linked: folder.linked, depth: folder.depth + 1, parent: folder, before })
      } else if (before.kind === "folder") reused += before.count
    }
    yield* count("entries", entries.size + reused, folder)

    const stamps = yield* disk.stat(places.map((place) => place.real))
    const unread: Array<Unread> = []
    let hasLinks = false
    for (let index = 0; index < places.length; index++) {
      const place = places[index]!
      const { before, name, path } = place
      let stamp: Stamp.Stamp | BuildError = stamps[index] ?? describe(place.real, "inspect", "ENOENT")
      if (!isFault(stamp) && stamp.kind === "link") {
        hasLinks = true
        yield* count("links", 1, place)
        stamp = yield* Effect.catch(follow(place), Effect.succeed)
      }
      if (isFault(stamp)) {
        // What is gone, and would not be wanted as a file, was most likely some tool's temporary file.
        if (stamps[index] === undefined && rules.admitsFile?.(path) === false) entries.delete(name)
        else entries.set(name, fault(stamp))
        continue
      }
      const rejection = rules.rejects?.(path, stamp, before) ?? false
      if ((stamp.kind === "folder" ? rules.admitsFolder : rules.admitsFile)?.(path) === false) entries.delete(name)
      else if (rejection === true) entries.set(name, { kind: "other", stamp: Stamp.unsettled(before?.stamp) })
      else if (rejection !== false) entries.set(name, fault(rejection))
      else if (stamp.kind === "folder") entries.set(name, yield* enter(place, stamp))
      else if (stamp.kind !== "file")
        entries.set(name, fault(new UnsupportedFile({ file: fileAt(place), reason: "special" })))
      else if (before?.kind === "file" && holds(before, stamp)) continue
      else if (stamp.size <= smallFileBytes) unread.push({ name, path: place.real, size: stamp.size, stamp })
      else entries.set(name, yield* readLarge(place.real, stamp))
    }

    const read = yield* disk.read(unread, readSmall)
    read.forEach((file, index) => entries.set(unread[index]!.name, isFailure(file) ? fault(file) : file))
    // No stamp shows that a link's chain is as it was, so a folder with links is entered every time.
    return Tree.folder(entries, hasLinks ? Stamp.unsettled(folderStamp) : folderStamp, Tree.digestOf(entries))
  })

  const readSmall = (content: Uint8Array, { stamp }: Unread): Tree.File => {
    const digest = Digest.of(content)
    onContent(digest, content)
    return fileOf(digest, content.length, stamp)
  }

  const readLarge = (real: string, stamp: Stamp.Stamp): Effect.Effect<Tree.Node> =>
    Effect.match(disk.digest(real), {
      onSuccess: (digest) => fileOf(digest, stamp.size, stamp),
      onFailure: (error: IoFailed) => fault(error)
    })

  const top: Place = {
    name: "",
    path: "",
    real: request.folder,
    linked: false,
    depth: 0,
    parent: undefined,
    before: request.before
  }
  return Effect.match(visit(top, request.stamp), {
    onSuccess: (node) => ({ tree: node.kind === "folder" ? node : Tree.empty, faults }),
    onFailure: (error) => ({ tree: Tree.empty, faults: [...faults, error] })
  })
}

const isFault = (result: Stamp.Stamp | BuildError): result is BuildError => result instanceof Error

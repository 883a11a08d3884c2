/** Reads a folder into a tree, entering only what may have changed since the last reading. */
import * as Effect from "effect/Effect"
import * as Digest from "../disk/Digest.ts"
import { isFailure, meansAbsent } from "../disk/Disk.ts"
import { contains, join } from "../disk/paths.ts"
import * as Permissions from "../disk/Permissions.ts"
import type { Platform } from "../disk/Platform.ts"
import * as Stamp from "../disk/Stamp.ts"
import { none as unwatched, type Watcher } from "../disk/Watcher.ts"
import { BrokenSymlink, type BuildError, LimitExceeded, SymlinkCycle, UnsupportedFile } from "../report/Errors.ts"
import { type Filter, limits, mattersIn, type Rules } from "./Rules.ts"
import * as Tree from "./Tree.ts"

/** Larger files are streamed. */
export const smallFileBytes: number = 2 ** 20

/** What a folder's filter did, for the few folders in which it did anything. */
export interface Note {
  readonly mark?: string | undefined
  readonly ignored: ReadonlyArray<string>
}

export interface Reading {
  readonly tree: Tree.Folder
  /** By the folder's path. */
  readonly notes: ReadonlyMap<string, Note>
  /** What stood in the way. Each such entry is an `Other` in the tree, and is looked at again next time. */
  readonly faults: ReadonlyArray<BuildError>
}

export interface Request {
  readonly reader: string
  /** A real path. */
  readonly folder: string
  readonly stamp: Stamp.Stamp
  readonly label: string
  readonly rules: Rules
  readonly before: Omit<Reading, "faults"> | undefined
  /** The paths in `before` that may have changed, with all folders above them. */
  readonly stale: ReadonlySet<string>
  /** False if `before` was read under other rules. Its files' stamps still count. */
  readonly trustsListings: boolean
  readonly trustsStamps: boolean
  readonly watcher: Watcher
  readonly onContent: (digest: Digest.Digest, content: Uint8Array) => void
}

interface Place {
  readonly name: string
  readonly path: string
  real: string
  isLink: boolean
  /** Whether a link lies on the way. */
  linked: boolean
  readonly depth: number
  readonly parent: Place | undefined
  readonly before: Tree.Node | undefined
  /** That of the folder which holds it. */
  readonly filter: Filter | undefined
  readonly trustsListings: boolean
}

interface Unread {
  readonly place: Place
  readonly path: string
  readonly size: number
  readonly stamp: Stamp.Stamp
}

type Found = Tree.Node | "ignored" | "unwanted"

const other: Tree.Other = { kind: "other" }

const isAbove = (real: string, place: Place | undefined): boolean =>
  place !== undefined && (contains(real, place.real) || isAbove(real, place.parent))

const isFault = (result: Stamp.Stamp | BuildError): result is BuildError => result instanceof Error

/** The target's stamp, or why the link at `link` leads nowhere. `file` is its name in reports. */
export const resolveLink = Effect.fnUntraced(function* (
  { disk, stat }: Platform,
  link: string,
  file: string
): Effect.fn.Return<{ readonly real: string; readonly stamp: Stamp.Stamp }, BuildError> {
  const real = yield* Effect.catch(disk.realPath(link), Effect.succeed)
  const stamp = isFailure(real) ? undefined : yield* stat(real)
  if (!isFailure(real) && stamp !== undefined) return { real, stamp }
  if (isFailure(real) && real.code === "ELOOP") return yield* new SymlinkCycle({ file })
  if (isFailure(real) && !meansAbsent(real.code)) return yield* real
  return yield* new BrokenSymlink({ file, target: yield* Effect.orElseSucceed(disk.readLink(link), () => undefined) })
})

export const walk = (platform: Platform, request: Request): Effect.Effect<Reading> => {
  const { describe, disk, umask } = platform
  const { label, onContent, reader, rules, stale, watcher } = request
  const faults: Array<BuildError> = []
  const notes = new Map(request.before?.notes)
  const seen = { entries: 0, links: 0 }
  // Links can multiply a small tree beyond any memory, so each of their targets is read and held once.
  const linkedFolders = new Map<string, { readonly depth: number; readonly node: Tree.Folder }>()

  const fault = (error: BuildError): Tree.Other => {
    faults.push(error)
    return other
  }
  const holds = (before: Tree.Node | undefined, stamp: Stamp.Stamp) =>
    request.trustsStamps && Stamp.proves(before?.stamp, stamp)
  const announce = ({ path, real }: Place, filter: Filter | undefined) =>
    watcher !== unwatched && watcher.folder(reader, real, mattersIn(rules, path, filter))
  const fileAt = (place: Place) => join(label, place.path)
  const count = (limit: keyof typeof seen, more: number, place: Place): Effect.Effect<void, LimitExceeded> =>
    (seen[limit] += more) > limits[limit] && rules.unlimited !== true
      ? Effect.fail(new LimitExceeded({ file: fileAt(place), limit }))
      : Effect.void

  /** Some disks do not store the mode that a copy asks for. While the mode stays, the copy counts as what was asked. */
  const permissionsOf = ({ before }: Place, { mode }: Stamp.Stamp): Permissions.Permissions =>
    before?.stamp?.mode === mode && before.kind !== "other"
      ? { executable: before.kind === "file" && before.executable, withheld: before.withheld }
      : Permissions.fromMode(mode, umask)

  const fileOf = (place: Place, digest: Digest.Digest, size: number, stamp: Stamp.Stamp): Tree.File => {
    const { executable, withheld } = permissionsOf(place, stamp)
    return { kind: "file", digest, size, executable, withheld, stamp }
  }

  const readSmall = (content: Uint8Array, { place, stamp }: Unread): Tree.File => {
    const digest = Digest.of(content)
    onContent(digest, content)
    return fileOf(place, digest, content.length, stamp)
  }

  const readLarge = (place: Place, stamp: Stamp.Stamp): Effect.Effect<Tree.Node> =>
    Effect.match(stamp.kind === "link" ? Effect.map(disk.readLink(place.real), Digest.of) : disk.digest(place.real), {
      onSuccess: (digest) => fileOf(place, digest, stamp.size, stamp),
      onFailure: fault
    })

  /** Moves `place` to its link's target, and gives the target's stamp. */
  const follow = Effect.fnUntraced(function* (place: Place): Effect.fn.Return<Stamp.Stamp, BuildError> {
    const file = fileAt(place)
    if (rules.vetTarget === undefined) return yield* new UnsupportedFile({ file, reason: "link" })
    watcher.path(place.real)
    const { real, stamp } = yield* resolveLink(platform, place.real, file)
    const unsafe = rules.vetTarget(real, file) ?? (rules.vetLink && (yield* rules.vetLink(real, stamp, file)))
    if (unsafe !== undefined) return yield* unsafe
    if (isAbove(real, place.parent) && rules.isSpeltOut?.(place.path) !== true) return yield* new SymlinkCycle({ file })
    place.real = real
    place.linked = place.isLink = true
    return stamp
  })

  const enter = (place: Place, stamp: Stamp.Stamp): Effect.Effect<Found, LimitExceeded> => {
    if (place.depth > limits.depth * (rules.unlimited === true ? 2 : 1)) {
      return Effect.succeed(fault(new LimitExceeded({ file: fileAt(place), limit: "depth" })))
    }
    if (!place.linked) return visit(place, stamp)
    const unsafe = rules.vetTarget?.(place.real, fileAt(place))
    if (unsafe !== undefined) return Effect.succeed(fault(unsafe))
    if (rules.dependsOnPath === true) return visit(place, stamp)
    const known = linkedFolders.get(place.real)
    if (known !== undefined && known.depth >= place.depth)
      return Effect.as(count("entries", known.node.count, place), known.node)
    return Effect.map(visit(place, stamp), (node) => {
      if (typeof node === "object" && node.kind === "folder")
        linkedFolders.set(place.real, { depth: place.depth, node })
      return node
    })
  }

  /** What an entry is, as far as its stamp tells; else how it has to be read. */
  const judge = (place: Place, stamp: Stamp.Stamp | BuildError): Found | "folder" | "small" | "large" => {
    const { before, filter, name, path } = place
    if (isFault(stamp)) return filter?.ignores(name, "file") === true ? "ignored" : fault(stamp)
    if ((stamp.kind === "folder" ? rules.admitsFolder : rules.admitsFile)?.(path) === false) return "unwanted"
    if (filter?.ignores(name, stamp.kind) === true) return "ignored"
    const rejection = rules.rejects?.(path, stamp, before) ?? false
    if (rejection === true) return { kind: "other", stamp: Stamp.unsettled(before?.stamp) }
    if (rejection !== false) return fault(rejection)
    if (stamp.kind === "folder") return "folder"
    if (stamp.kind === "special") return fault(new UnsupportedFile({ file: fileAt(place), reason: "special" }))
    if (before?.kind === "file" && holds(before, stamp)) return before
    return stamp.kind === "file" && stamp.size <= smallFileBytes ? "small" : "large"
  }

  const visit = Effect.fnUntraced(function* (
    folder: Place,
    folderStamp: Stamp.Stamp
  ): Effect.fn.Return<Found, LimitExceeded> {
    // A stamp from before the watcher came to a folder says nothing of the time in between.
    const wasFollowed = watcher.covers(reader, folder.real)
    announce(folder, undefined)
    const earlier = folder.before?.kind === "folder" ? folder.before.entries : undefined
    const note = notes.get(folder.path)
    const isUnchanged =
      folder.trustsListings && !folder.isLink && note === undefined && wasFollowed && holds(folder.before, folderStamp)
    const names =
      earlier !== undefined && isUnchanged
        ? [...earlier.keys()]
        : yield* Effect.catch(disk.list(folder.real), Effect.succeed)
    if (isFailure(names)) return fault(names)

    const filter =
      folder.filter &&
      (yield* folder.filter.enter({ path: folder.path, real: folder.real, isLink: folder.isLink, names }))
    if (typeof filter === "string") {
      watcher.folder(reader, folder.real, folder.filter?.heeds ?? (() => false))
      return filter
    }
    if (filter !== undefined) announce(folder, filter)
    const trustsListings = folder.trustsListings && filter?.mark === note?.mark

    const entries = new Map<string, Tree.Node>()
    const places: Array<Place> = []
    let reused = 0
    for (const name of names.toSorted()) {
      const path = join(folder.path, name)
      if (rules.admits?.(path) === false) continue
      const real = join(folder.real, name)
      const before = earlier?.get(name)
      const isFollowed = before?.kind === "folder" ? watcher.covers(reader, real) : wasFollowed
      entries.set(name, before ?? other)
      if (before === undefined || !trustsListings || stale.has(path) || !isFollowed) {
        const { depth, linked } = folder
        places.push({
          name,
          path,
          real,
          isLink: false,
          linked,
          depth: depth + 1,
          parent: folder,
          before,
          filter,
          trustsListings
        })
      } else if (before.kind === "folder") reused += before.count
    }
    yield* count("entries", entries.size + reused, folder)

    const stamps = yield* disk.stat(places.map((place) => place.real))
    const unread: Array<Unread> = []
    const ignored: Array<string> = []
    // No stamp of this folder's shows where a link's chain now leads, or what came into a folder that was left out.
    let isVolatile = filter?.isVolatile === true
    for (let index = 0; index < places.length; index++) {
      const place = places[index]!
      let stamp: Stamp.Stamp | BuildError = stamps[index] ?? describe(place.real, "inspect", "ENOENT")
      if (
        !isFault(stamp) &&
        stamp.kind === "link" &&
        rules.linksAsText !== true &&
        filter?.ignores(place.name, "link") !== true
      ) {
        isVolatile = true
        yield* count("links", 1, place)
        stamp = yield* Effect.catch(follow(place), Effect.succeed)
      }
      // What is gone, and would not be wanted as a file, was most likely some tool's temporary file.
      let found =
        stamps[index] === undefined && rules.admitsFile?.(place.path) === false ? "unwanted" : judge(place, stamp)
      if (found === "small" || found === "large" || found === "folder") {
        const known = stamp as Stamp.Stamp
        if (found === "small") {
          unread.push({ place, path: place.real, size: known.size, stamp: known })
          continue
        }
        found = yield* found === "large" ? readLarge(place, known) : enter(place, known)
        isVolatile ||= typeof found === "string"
      }
      if (typeof found === "object") entries.set(place.name, found)
      else entries.delete(place.name)
      if (found === "ignored") ignored.push(place.name)
    }

    const read = yield* disk.read(unread, readSmall)
    read.forEach((file, index) => entries.set(unread[index]!.place.name, isFailure(file) ? fault(file) : file))
    if (filter?.mark !== undefined || ignored.length > 0) notes.set(folder.path, { mark: filter?.mark, ignored })
    else notes.delete(folder.path)
    return Tree.folder(entries, {
      stamp: isVolatile ? Stamp.unsettled(folderStamp) : folderStamp,
      withheld: permissionsOf(folder, folderStamp).withheld,
      digest: Tree.digestOf(entries)
    })
  })

  const top: Place = {
    name: "",
    path: "",
    real: request.folder,
    isLink: false,
    linked: false,
    depth: 0,
    parent: undefined,
    before: request.before?.tree,
    filter: rules.filter,
    trustsListings: request.trustsListings
  }
  return Effect.match(visit(top, request.stamp), {
    onSuccess: (found) => {
      const tree = typeof found === "object" && found.kind === "folder" ? found : Tree.empty
      for (const path of notes.keys()) if (Tree.at(tree, path)?.kind !== "folder") notes.delete(path)
      return { tree, notes, faults }
    },
    onFailure: (error) => ({ tree: Tree.empty, notes: new Map(), faults: [...faults, error] })
  })
}

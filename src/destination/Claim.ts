/** What one step wants of the project, set against what is there and what `bxagents.outputs` says of it. */
import * as Effect from "effect/Effect"
import type { Digest } from "../disk/Digest.ts"
import { isFailure } from "../disk/Disk.ts"
import { contains, join, overlap } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import { Contents } from "../files/Contents.ts"
import type { Files } from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import * as TreeDiff from "../files/TreeDiff.ts"
import type { Failure } from "../report/Failure.ts"
import * as Ledger from "./Ledger.ts"

export interface Owner {
  readonly config: string
  /** The listed config files that are gone, as after a rename. Their lines pass to this one. */
  readonly formerConfigs: ReadonlyArray<string>
  readonly step: string
  /** Its outputs and whatever else it has listed, from the root, with no link on the way. */
  readonly places: ReadonlyArray<string>
}

export interface Claim {
  readonly writes: ReadonlyArray<readonly [path: string, node: Tree.Node]>
  readonly removals: ReadonlyArray<string>
  /** The listed files that the step no longer gives, whether they are there or not. */
  readonly dropped: ReadonlyArray<string>
  /** Other steps' lines for the same files, with other content. */
  readonly rivals: ReadonlyArray<Ledger.Line>
  /** How the list itself is out of date, if it is. */
  readonly ledgerFault: "missing" | "extra" | "changed" | undefined
  /** Lists each file with its old and its new content, so that a kill while they land leaves none looking edited. */
  readonly announce: Effect.Effect<void, Failure, Run>
  readonly confirm: Effect.Effect<void, Failure, Run>
  /** Whether the file at `path`, which has `digest`, is the wanted one but for its line ends. */
  readonly isRight: (path: string, digest: Digest) => Effect.Effect<boolean>
  /** Whether nothing is lost with it: it is right, or listed as it is. */
  readonly wasWritten: (path: string, digest: Digest) => Effect.Effect<boolean>
}

/** Larger files are not held in memory, so their line ends count. */
const largestText = 32 * 2 ** 20

export const covers = ({ places }: Owner, path: string): boolean => places.some((place) => overlap(place, path))

/** Gives each file's digest for the ledger. A digest that is listed already is one, so its file need not be read. */
const ledgerDigests = Effect.fnUntraced(function* (
  files: Files,
  wanted: ReadonlyMap<string, Tree.File>,
  lines: ReadonlyArray<Ledger.Line>
) {
  const known = new Map(lines.map(({ digest }) => [digest, digest]))
  const unlisted = new Map<Digest, { path: string; file: Tree.File }>()
  for (const [path, file] of wanted)
    if (file.size <= largestText && !known.has(file.digest)) unlisted.set(file.digest, { path, file })
  yield* (yield* Contents).read(
    files,
    [...unlisted.values()],
    (content, { file }) => content.includes(13) && known.set(file.digest, Ledger.digestOf(content))
  )
  return (file: Tree.File) => known.get(file.digest) ?? file.digest
})

/** With `focus`, only those places are looked at: the caller knows that all else is right and listed. */
export const make = Effect.fnUntraced(function* (
  owner: Owner,
  files: Files,
  actual: Tree.Folder,
  focus: ReadonlyArray<string> | undefined
): Effect.fn.Return<Claim, Failure, Run | Contents> {
  const { config, formerConfigs, step } = owner
  const { platform } = yield* Run
  const tree = focus === undefined ? files.tree : TreeDiff.pick(files.tree, focus)
  const entries = Tree.descendants(tree)
  const wanted = new Map(entries.filter((entry): entry is [string, Tree.File] => entry[1].kind === "file"))
  // git keeps no empty folders, so a checkout would never match them.
  const hasEmptyFolders = entries.some(([, node]) => node.kind === "folder" && node.count === 0)
  const writes = TreeDiff.missing(hasEmptyFolders ? Tree.of(wanted) : tree, actual)

  const selection = focus && Ledger.selecting(focus)
  const present = yield* Ledger.read
  const { lines, verbatim } = yield* Effect.fromResult(Ledger.decode(present, selection))
  const digestOf = yield* ledgerDigests(files, wanted, lines)
  // A file passes to another step of its config when that step comes to write it, as after a step was renamed.
  const isOwn = (line: Ledger.Line) =>
    (line.config === config || formerConfigs.includes(line.config)) && (line.step === step || wanted.has(line.path))
  const others = lines.filter((line) => !isOwn(line))
  const isRival = ({ digest, path }: Ledger.Line) => wanted.has(path) && digestOf(wanted.get(path)!) !== digest
  const newLines = [...wanted].map(([path, file]) => ({ path, digest: digestOf(file), config, step }))
  const stays = (line: Ledger.Line) => !isOwn(line) && !isRival(line)
  const next = Ledger.encode({ lines: [...lines.filter(stays), ...newLines], verbatim })
  const isListed = present === undefined ? next === undefined : next?.equals(Ledger.withPlainLineEnds(present)) === true
  // The list is read again each time, since the build of another outDir may have changed its own lines.
  const relist = Effect.fnUntraced(function* (keeps: (line: Ledger.Line) => boolean) {
    const now = yield* Effect.fromResult(Ledger.decode(yield* Ledger.read, selection))
    yield* Ledger.write(Ledger.encode({ ...now, lines: [...now.lines.filter(keeps), ...newLines] }))
  })

  const dropped = [...new Set(lines.filter(isOwn).map(({ path }) => path))].filter(
    (path) => !wanted.has(path) && covers(owner, path)
  )
  const shared = new Set(others.map(({ path }) => path))
  const listed = new Map<string, Array<Digest>>()
  for (const { digest, path } of lines) listed.getOrInsert(path, []).push(digest)

  const isOneOf = Effect.fnUntraced(function* (known: ReadonlyArray<Digest>, path: string, digest: Digest) {
    if (known.length === 0 || known.includes(digest)) return known.length > 0
    const file = join(platform.root, path)
    const size = (yield* Effect.orElseSucceed(platform.stat(file), () => undefined))?.size ?? 0
    const [found] = size > largestText ? [] : yield* platform.disk.read([{ path: file, size }], Ledger.digestOf)
    return found !== undefined && !isFailure(found) && known.includes(found)
  })
  const rightDigests = (path: string) =>
    wanted.has(path) ? [wanted.get(path)!.digest, digestOf(wanted.get(path)!)] : []

  return {
    writes,
    dropped,
    removals: dropped.filter(
      (path) =>
        !shared.has(path) &&
        Tree.at(actual, path)?.kind === "file" &&
        !writes.some(([written]) => contains(written, path))
    ),
    rivals: others.filter(isRival),
    ledgerFault: isListed ? undefined : present === undefined ? "missing" : next === undefined ? "extra" : "changed",
    announce: isListed || writes.length === 0 ? Effect.void : relist(() => true),
    confirm: isListed ? Effect.void : relist(stays),
    isRight: (path, digest) => isOneOf(rightDigests(path), path, digest),
    wasWritten: (path, digest) => isOneOf([...(listed.get(path) ?? []), ...rightDigests(path)], path, digest)
  }
})

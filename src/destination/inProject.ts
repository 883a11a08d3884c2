/** One step's outputs among the user's own files, as a destination. A build owns only what `bxagents.outputs` lists. */
import * as Effect from "effect/Effect"
import * as Digest from "../disk/Digest.ts"
import { isFailure, plainMode } from "../disk/Disk.ts"
import { contains, join, overlap, parentOf } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import { Contents } from "../files/Contents.ts"
import type * as Files from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import * as TreeDiff from "../files/TreeDiff.ts"
import { EditedOutput, type IoFailed, OutdatedOutput, OutputConflict } from "../report/Errors.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import type { Destination } from "./Destination.ts"
import * as Ledger from "./Ledger.ts"

export interface Owner {
  readonly config: string
  readonly step: string
  /** Its outputs and whatever else it has listed, from the root, with no link on the way. */
  readonly places: ReadonlyArray<string>
  /** Fails for each file that a sync would change, instead of changing it. */
  readonly onlyChecks: boolean
}

/** Larger files are not held in memory, so their line ends count. */
const largestText = 32 * 2 ** 20

const ledgerBytes = Run.use(({ platform }) => platform.readFile(join(platform.root, Ledger.fileName)))

/** Changes whenever the list does, and is empty where there is none. */
export const ledgerId: Effect.Effect<string, IoFailed, Run> = Effect.map(ledgerBytes, (bytes) =>
  bytes === undefined ? "" : Digest.of(bytes)
)

export const readLedger: Effect.Effect<Array<Ledger.Line>, Failure, Run> = Effect.flatMap(ledgerBytes, (bytes) =>
  Effect.fromResult(Ledger.decode(bytes))
)

const writeLedger = Effect.fnUntraced(function* (content: Buffer | undefined): Effect.fn.Return<void, IoFailed, Run> {
  const { platform, scratch } = yield* Run
  const file = join(platform.root, Ledger.fileName)
  if (content === undefined) return yield* platform.disk.remove(file)
  const draft = yield* scratch
  yield* platform.disk.create([{ path: draft, content, mode: plainMode }])
  yield* platform.disk.rename(draft, file)
})

/** Each file's digest for the ledger, by its own digest. The state saves reading those that were seen before. */
const ledgerDigests = Effect.fnUntraced(function* (
  step: string,
  files: Files.Files,
  all: ReadonlyArray<[string, Tree.File]>
) {
  const { state } = yield* Run
  const known = state.getJson<{ same: Array<string>; other: Array<[string, string]> }>(step, "line ends")
  const same = new Set(known?.same)
  const other = new Map(known?.other)
  const unread = all.filter(([, { digest, size }]) => size <= largestText && !same.has(digest) && !other.has(digest))
  yield* (yield* Contents).read(
    files,
    unread.map(([path, file]) => ({ path, file })),
    (content, { file }) => content.includes(13) && other.set(file.digest, Ledger.digestOf(content))
  )
  const digests = all.map(([, { digest }]) => digest)
  state.setJson(step, "line ends", {
    same: digests.filter((digest) => !other.has(digest)),
    other: digests.flatMap((digest) => (other.has(digest) ? [[digest, other.get(digest)]] : []))
  })
  return (file: Tree.File) => other.get(file.digest) ?? file.digest
})

/** git keeps no empty folders, so a checkout would never match them. */
const withoutEmptyFolders = (files: Files.Files, all: ReadonlyArray<[string, Tree.Node]>): Files.Files =>
  all.some(([, node]) => node.kind === "folder" && node.count === 0)
    ? { ...files, tree: Tree.of(all.filter(([, node]) => node.kind === "file")) }
    : files

export const inProject = Effect.fnUntraced(function* ({
  config,
  onlyChecks,
  places,
  step
}: Owner): Effect.fn.Return<Destination, never, Run> {
  const { force, platform, readOnly } = yield* Run
  const { disk, root } = platform
  const covers = (path: string) => places.some((place) => overlap(place, path))

  const presentDigest = Effect.fnUntraced(function* (path: string) {
    const size = (yield* Effect.orElseSucceed(platform.stat(join(root, path)), () => undefined))?.size ?? 0
    const [digest] = size > largestText ? [] : yield* disk.read([{ path: join(root, path), size }], Ledger.digestOf)
    return isFailure(digest) ? undefined : digest
  })

  return {
    folder: root,
    key: places,
    rules: Effect.succeed({ admits: (path) => covers(path) && !/(^|\/)\.git$/.test(path), unlimited: true }),
    recordId: ledgerId,
    ownsFolders: false,
    // The files are committed, and so have to be right on every disk.
    ignoresCase: Effect.succeed(true),
    compare: Effect.fnUntraced(function* (given, actual) {
      const entries = Tree.descendants(given.tree)
      const files = withoutEmptyFolders(given, entries)
      const wanted = entries.filter((entry): entry is [string, Tree.File] => entry[1].kind === "file")
      const digestOf = yield* ledgerDigests(step, files, wanted)
      const wantedFiles = new Map(wanted)

      const bytes = yield* ledgerBytes
      const lines = yield* Effect.fromResult(Ledger.decode(bytes))
      // A file passes to another step of its config when that step comes to write it, as after a step was renamed.
      const isOwn = (line: Ledger.Line) => line.config === config && (line.step === step || wantedFiles.has(line.path))
      const [own, others] = [lines.filter(isOwn), lines.filter((line) => !isOwn(line))]
      const listed = new Map<string, Array<Ledger.Line>>()
      for (const line of lines) listed.set(line.path, [...(listed.get(line.path) ?? []), line])

      /** A file that is already right but for its line ends or its mode loses nothing by being replaced either. */
      const wasWritten = Effect.fnUntraced(function* (path: string, digest: Digest.Digest) {
        const right = wantedFiles.get(path)
        const known = [
          ...(listed.get(path) ?? []).map((line) => line.digest),
          ...(right === undefined ? [] : [digestOf(right)])
        ]
        return known.includes(digest) || (known.length > 0 && known.includes((yield* presentDigest(path)) ?? digest))
      })

      const writes = TreeDiff.missing(files.tree, actual)
      const sharedPaths = new Set(others.map(({ path }) => path))
      const removals = [...new Set(own.map(({ path }) => path))].filter(
        (path) =>
          !wantedFiles.has(path) &&
          !sharedPaths.has(path) &&
          covers(path) &&
          Tree.at(actual, path)?.kind === "file" &&
          !writes.some(([written]) => contains(written, path))
      )
      const newLines = wanted.map(([path, file]) => ({ path, digest: digestOf(file), config, step }))
      const ledger = Ledger.encode([...others, ...newLines])
      const ledgerDiffers = Ledger.digestOf(ledger ?? Buffer.alloc(0)) !== Ledger.digestOf(bytes ?? Buffer.alloc(0))

      const rivals = others.filter(
        ({ digest, path }) => wantedFiles.has(path) && digestOf(wantedFiles.get(path)!) !== digest
      )
      const takenOver = force ? new Set(rivals) : new Set()
      yield* refuse(
        (force ? [] : rivals).map(
          (rival) =>
            new OutputConflict({
              output: rival.path,
              owners: [`step "${rival.step}" of ${rival.config || "a program"}`, `step "${step}"`]
            })
        )
      )

      if (onlyChecks) {
        const outdated = removals.map((file) => new OutdatedOutput({ file, reason: "extra" }))
        for (const [file, node] of writes.flatMap(([path, written]) => Tree.filesAt(path, written))) {
          const present = Tree.at(actual, file)
          const isRight =
            present?.kind === "file" &&
            present.executable === node.executable &&
            (present.digest === node.digest || (yield* presentDigest(file)) === digestOf(node))
          if (!isRight)
            outdated.push(new OutdatedOutput({ file, reason: present === undefined ? "missing" : "changed" }))
        }
        if (outdated.length === 0 && ledgerDiffers) {
          const reason = bytes === undefined ? "missing" : ledger === undefined ? "extra" : "changed"
          outdated.push(new OutdatedOutput({ file: Ledger.fileName, reason }))
        }
        yield* refuse(outdated)
        return {
          files,
          writes: [],
          removals: [],
          eraser: { covers, wasWritten },
          before: Effect.void,
          after: Effect.void
        }
      }

      const edited: Array<EditedOutput> = []
      for (const place of force ? [] : [...writes.map(([path]) => path), ...removals]) {
        const occupant = Tree.at(actual, place)
        for (const [file, node] of occupant?.kind === "folder"
          ? Tree.descendants(occupant, place)
          : occupant
            ? [[place, occupant] as const]
            : []) {
          if (node.kind === "other" || (node.kind === "file" && !(yield* wasWritten(file, node.digest))))
            edited.push(new EditedOutput({ file, step }))
        }
      }
      yield* refuse(edited)

      return {
        files,
        writes,
        removals,
        eraser: { covers, wasWritten },
        // While files land, each is listed with its old and its new content, so that a kill leaves none looking edited.
        before:
          readOnly || writes.length === 0 || !ledgerDiffers
            ? Effect.void
            : writeLedger(Ledger.encode([...lines, ...newLines])),
        after: Effect.gen(function* () {
          for (const gone of new Set(
            own.filter(({ path }) => !wantedFiles.has(path) && covers(path)).map(({ path }) => parentOf(path))
          )) {
            for (
              let folder = gone;
              folder !== "" &&
              Tree.at(actual, folder)?.kind === "folder" &&
              (yield* disk.removeEmptyFolder(join(root, folder)));
            )
              folder = parentOf(folder)
          }
          if (takenOver.size > 0)
            yield* writeLedger(Ledger.encode([...others.filter((line) => !takenOver.has(line)), ...newLines]))
          else if (ledgerDiffers) yield* writeLedger(ledger)
        })
      }
    })
  }
})

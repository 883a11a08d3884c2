/**
 * The files under the root that belong to nobody: git does not ignore them, and they are no source, no output and no
 * step's input. Nobody can see what a command reads, so it is assumed to read all of these.
 */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Digest from "../disk/Digest.ts"
import { contains, join, nameOf } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import { assumedReader } from "../disk/Watcher.ts"
import type { Contents } from "../files/Contents.ts"
import * as Gitignore from "../files/Gitignore.ts"
import * as Globs from "../files/Globs.ts"
import type { Entered, Filter, Rules } from "../files/Rules.ts"
import * as Snapshot from "../files/Snapshot.ts"
import * as Tree from "../files/Tree.ts"
import * as TreeDiff from "../files/TreeDiff.ts"

export interface LooseFiles {
  /** Takes the files now if some step is likely to need them, so that no step has changed them yet. */
  readonly prepare: (isNeeded: boolean) => Effect.Effect<void>
  readonly digest: Effect.Effect<Digest.Digest>
  /** Their latest change, in words. */
  readonly changes: () => ReadonlyArray<string>
  /** False if one was changed or removed since they were taken. */
  readonly hold: Effect.Effect<boolean>
  /** Drops what the state has of them, unless this run had use for it. */
  readonly forgetIfUnused: Effect.Effect<void>
}

export interface Options {
  /** Files and folders that are not loose, from the root. */
  readonly except: ReadonlyArray<string>
  /** Each step's `inputs`. */
  readonly inputs: ReadonlyArray<ReadonlyArray<string>>
}

/** The state keeps the loose files under this name, which no step can have. */
export const owner: string = assumedReader

export const lockfileNames: ReadonlyArray<string> = [
  "package-lock.json",
  "npm-shrinkwrap.json",
  "pnpm-lock.yaml",
  "yarn.lock",
  "bun.lock",
  "bun.lockb"
]

const neverLoose = new Set([".git", "node_modules", "__pycache__", ...lockfileNames])

const rulesFor = Effect.fnUntraced(function* (
  { platform }: Run["Service"],
  { except, inputs }: Options,
  levels: ReadonlyArray<Gitignore.Level>
): Effect.fn.Return<Rules> {
  const declared = yield* Effect.forEach(inputs, (patterns) => Globs.compile(patterns, { dot: true }))
  const filterIn = (scope: Gitignore.Scope, folder: string, own: Pick<Filter, "mark" | "isVolatile">): Filter => ({
    ...own,
    heeds: (name) => name === Gitignore.fileName,
    ignores: (name, kind) => Gitignore.ignores(scope, join(folder, name), kind === "folder"),
    enter: (inner) => enter(scope, inner)
  })
  const enter = Effect.fnUntraced(function* (
    scope: Gitignore.Scope,
    { names, path, real }: Entered
  ): Effect.fn.Return<Filter> {
    const level = yield* Gitignore.levelOf(platform, real, names)
    // A root that is ignored whole, as one in a temporary folder may be, still has files that its commands read.
    const isIgnoredRoot = path === "" && Gitignore.ignores(scope, real, true)
    const inner = yield* Gitignore.descend(isIgnoredRoot ? Gitignore.open : scope, level)
    const mark = Gitignore.markOf(level) + Globs.markOf(declared, path, names)
    return filterIn(inner, real, { mark: mark || undefined, isVolatile: level.text !== undefined && path !== "" })
  })
  return {
    admits: (path) => !neverLoose.has(nameOf(path)) && !except.some((other) => contains(other, path)),
    admitsFile: (path) => !declared.some(({ matches }) => matches(path)),
    linksAsText: true,
    unlimited: true,
    filter: filterIn(yield* Gitignore.scopeOf(levels), "", {})
  }
})

/** Without folders and permissions, which differ between checkouts. */
const digestOfFiles = (tree: Tree.Folder) =>
  Digest.ofJson(Tree.files(tree).map(([path, { digest, executable }]) => `${path} ${digest}${executable ? "x" : ""}`))

export const make = Effect.fnUntraced(function* (
  options: Options
): Effect.fn.Return<LooseFiles, never, Run | Contents> {
  const run = yield* Run
  const { platform, state } = run
  const services = yield* Effect.context<Run | Contents>()
  const start = yield* Clock.currentTimeMillis
  let [isUsed, isInTime] = [false, false]

  const read = Effect.gen(function* () {
    const levels = yield* Gitignore.levelsAbove(platform, platform.root)
    const key = [options, Gitignore.keyOf([...levels, yield* Gitignore.levelAt(platform, platform.root)])]
    const rules = rulesFor(run, options, levels)
    return yield* Snapshot.take({ owner, slot: "files", folder: platform.root, label: "", key, rules, watched: true })
  }).pipe(
    Effect.orElseSucceed(() => undefined),
    Effect.provideContext(services)
  )

  const first = yield* Effect.cached(
    Effect.map(read, (snapshot) => {
      if (snapshot === undefined) return { tree: Tree.empty, digest: Digest.unique() }
      const { before, tree } = snapshot
      const [known, digest] = state.getJson<[string, string]>(owner, "digest") ?? []
      if (known === tree.digest) return { tree, digest: digest! }
      state.setJson(owner, "digest", [tree.digest, digestOfFiles(tree)])
      noteChanges(before, tree)
      return { tree, digest: state.getJson<[string, string]>(owner, "digest")![1] }
    }).pipe(Effect.uninterruptible)
  )
  const noteChanges = (before: Tree.Folder | undefined, after: Tree.Folder) => {
    const words = before === undefined ? [] : TreeDiff.describe(before, after, "")
    if (words.length > 0) state.setJson(owner, "changes", words.slice(0, 100))
  }

  return {
    prepare: (isNeeded) =>
      Effect.suspend(() => {
        isInTime = isNeeded || state.get(owner, "digest") !== undefined
        return isInTime ? Effect.asVoid(first) : Effect.void
      }),
    digest: Effect.map(first, ({ digest }) => ((isUsed = true), digest)),
    changes: () => state.getJson<Array<string>>(owner, "changes") ?? ["a loose file changed"],
    hold: Effect.gen(function* () {
      const { tree } = yield* first
      // They were taken only when a step turned out to start a process, so only their ctimes can tell.
      if (!isInTime && Tree.files(tree).some(([, { stamp }]) => (stamp?.ctimeMs ?? 0) >= start)) return false
      const now = (yield* read)?.tree ?? Tree.empty
      noteChanges(tree, now)
      return TreeDiff.missing(tree, now).every(([, node]) => Tree.leafCount(node) === 0)
    }),
    forgetIfUnused: Effect.sync(() => isUsed || state.retain((other) => other !== owner))
  }
})

/** Finds and digests the files that a step's `inputs` match. */
import * as Effect from "effect/Effect"
import * as Globs from "../files/Globs.ts"
import { bare, contains, join, partsOf } from "../disk/paths.ts"
import * as Snapshot from "../files/Snapshot.ts"
import * as Tree from "../files/Tree.ts"
import type { Rules } from "../files/Rules.ts"
import { Watcher } from "../disk/Watcher.ts"
import { Run } from "../disk/Run.ts"
import type { Contents } from "../files/Contents.ts"
import { type Failure, refuse } from "../report/Failure.ts"
import { UnsafeSymlink } from "../report/Errors.ts"
import { type Warning, warning } from "../report/Warning.ts"
import { Session } from "./Session.ts"

/** Sorted by path from the root. */
export type Matches = ReadonlyArray<readonly [path: string, file: Tree.File]>

export interface Inputs {
  readonly files: Matches
  /** Within the folders that the patterns take whole, since a copy of those would have them too. */
  readonly emptyFolders: ReadonlyArray<string>
}

export const none: Inputs = { files: [], emptyFolders: [] }

/** Patterns that start in one folder: the root, or one above it. */
interface Group {
  readonly base: string
  readonly patterns: ReadonlyArray<string>
}

const groupsOf = (patterns: ReadonlyArray<string>): Array<Group> => {
  const parsed = patterns.map((pattern) => /^(!(?!\()|)((?:\.\.(?:\/|$))*)(.*)$/s.exec(Globs.tidy(pattern))!)
  const bases = new Set(parsed.flatMap(([, not, base]) => (not === "" ? [base!] : [])))
  return [...bases].map((base) => ({
    base: bare(base),
    patterns: parsed.flatMap(([, not, from, rest]) =>
      from === base || (not !== "" && rest!.startsWith("**")) ? [`${not}${rest}`] : []
    )
  }))
}

const skippedByWildcards = [".git", "node_modules"]

const rulesFor = Effect.fnUntraced(function* (
  folder: string,
  patterns: ReadonlyArray<string>,
  ownFolders: ReadonlyArray<string>
) {
  const compile = (wanted: ReadonlyArray<string>) => Globs.compile(wanted, { dot: true })
  const all = yield* compile(patterns)
  const spelling = yield* Effect.forEach(skippedByWildcards, (name) =>
    compile(patterns.filter((pattern) => Globs.isNegative(pattern) || partsOf(pattern).includes(name)))
  )
  /** Within a folder that wildcards skip, only the patterns that spell its name out apply. */
  const globsAt = (path: string) =>
    spelling.find((_, index) => partsOf(path).includes(skippedByWildcards[index]!)) ?? all
  return {
    admits: (path) => {
      const { leadsTo, matches } = globsAt(path)
      return !ownFolders.includes(join(folder, path)) && (matches(path) || leadsTo(path))
    },
    admitsFile: (path) => globsAt(path).matches(path),
    filter: Globs.noticing([all, ...spelling]),
    dependsOnPath: true,
    isSpeltOut: (path) => patterns.some((pattern) => pattern.startsWith(`${path}/`)),
    // Inputs are only digested, so their links may lead anywhere but to what the build itself writes.
    vetTarget: (real, file) =>
      ownFolders.some((own) => contains(own, real))
        ? new UnsafeSymlink({ file, target: real, reason: "outDir" })
        : undefined
  } satisfies Rules
})

export const observe = Effect.fnUntraced(function* (
  step: string,
  patterns: ReadonlyArray<string>
): Effect.fn.Return<Inputs, Failure, Run | Contents | Session> {
  const { platform } = yield* Run
  const { ownFolders } = yield* Session
  const watcher = yield* Watcher
  const found = new Map<string, Tree.File>()
  const emptyFolders: Array<string> = []
  for (const group of groupsOf(patterns)) {
    const folder = platform.resolve(group.base)
    watcher.path(folder)
    const { faults, tree } = yield* Snapshot.take({
      owner: step,
      slot: `inputs ${group.base}`,
      folder,
      label: group.base,
      key: [group.patterns, ownFolders.filter((own) => contains(folder, own)).map(platform.label)],
      rules: rulesFor(folder, group.patterns, ownFolders),
      watched: true
    })
    // A dead link or a socket has no content to depend on, but a file that cannot be read does.
    yield* refuse(faults.filter(({ _tag }) => _tag === "IoFailed" || _tag === "LimitExceeded"))
    const whole = group.patterns.map((pattern) => join(group.base, pattern.replace(/(^|\/)\*\*(\/\*)?$/, "")))
    for (const [path, node] of Tree.descendants(tree, group.base)) {
      if (node.kind === "file") found.set(path, node)
      else if (node.kind === "folder" && node.count === 0 && whole.some((top) => contains(top, path)))
        emptyFolders.push(path)
    }
  }
  return { files: [...found].toSorted(([a], [b]) => (a < b ? -1 : 1)), emptyFolders }
})

/** The inputs that came, went or were written to between two readings. */
export const touched = (before: Matches, after: Matches): Set<string> => {
  const later = new Map(after)
  const paths = new Set<string>()
  for (const [path, file] of before) {
    if (!Snapshot.isUntouched(file, later.get(path))) paths.add(path)
    later.delete(path)
  }
  return new Set([...paths, ...later.keys()])
}

export const unmatched = Effect.fnUntraced(function* (
  step: string,
  patterns: ReadonlyArray<string>,
  inputs: Matches
): Effect.fn.Return<Array<Warning>> {
  const warnings: Array<Warning> = []
  for (const pattern of patterns) {
    if (Globs.isNegative(pattern)) continue
    const { matches } = yield* Globs.compile([pattern], { dot: true })
    if (inputs.some(([path]) => matches(path))) continue
    const text = `The input "${pattern}" of step "${step}" matches no file. Mend or remove the pattern. What lies in the outDir comes through \`needs\`.`
    warnings.push(warning("UnmatchedInput", text, { step }))
  }
  return warnings
})

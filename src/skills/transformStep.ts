/** A transform as a step: each file that it matches is an item, and its value is the sources with the changes made. */
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Digest from "../disk/Digest.ts"
import { bare, contains, fold, join, nameOf, parentOf, partsOf } from "../disk/paths.ts"
import { callCode } from "../engine/callCode.ts"
import type { Outcome, Turn } from "../engine/Definition.ts"
import type { Done } from "../engine/ItemMemory.ts"
import type { Item, Job, Made } from "../engine/Items.ts"
import { normalOutput, staysWithin } from "../engine/Options.ts"
import { refusal } from "../engine/Result.ts"
import * as UserCode from "../engine/UserCode.ts"
import { perform, type Services } from "../engine/Work.ts"
import { Contents } from "../files/Contents.ts"
import * as Files from "../files/Files.ts"
import * as Globs from "../files/Globs.ts"
import * as Tree from "../files/Tree.ts"
import { InvalidEncoding } from "../report/Errors.ts"
import type { Failure } from "../report/Failure.ts"
import { findSkills, skillFileIn } from "./discover.ts"
import { isSkillFileName } from "./Skill.ts"
import { placeOf, skillsIn, type Sources } from "./Sources.ts"
import { decodeStrictly } from "./text.ts"

/** An item's result: `null` to leave the file out, `""` for no change, or else the path that it now has. */
type Change = string | null

const splitKey = (key: string): [folder: string, path: string] => {
  const end = key.indexOf("/", "skills/".length)
  return [key.slice(0, end), key.slice(end + 1)]
}

const matchesIn = Effect.fnUntraced(function* (sources: Sources, patterns: ReadonlyArray<string> | undefined) {
  const found: Array<[key: string, Tree.File]> = []
  for (const dir of sources.folders.keys()) {
    const globs = patterns && (yield* Globs.compile(patterns, { dot: true }))
    const search = (folder: Tree.Folder, path: string) => {
      globs?.notice(path, [...folder.entries.keys()])
      folder.entries.forEach((node, name) => {
        if (node.kind === "folder" && globs?.leadsTo(join(path, name)) !== false) search(node, join(path, name))
        // By default a skill's file counts in any letter case, or a transform that hides skills would miss some.
        if (node.kind === "file" && (globs?.matches(join(path, name)) ?? isSkillFileName(name)))
          found.push([`${placeOf(dir)}/${join(path, name)}`, node])
      })
    }
    search(skillsIn(sources, dir).tree, "")
  }
  return found
})

/** What goes when the file at `key` is left out: the whole skill, if it is that skill's file or the template of it. */
const extentOf = (sources: Sources, key: string): string => {
  const [top, path] = splitKey(key)
  const folder = parentOf(key)
  const own = skillFileIn(Tree.folderAt(sources.files.tree, folder))?.name
  if (!path.includes("/") || (own === undefined ? !/^skill\.md\./i.test(nameOf(key)) : own !== nameOf(key))) return key
  const { found } = findSkills(Tree.folderAt(sources.files.tree, top), sources.folders[Number(partsOf(top)[1])]!.nested)
  return found.some((skill) => skill.path !== path && contains(parentOf(skill.path), path)) ? key : folder
}

const apply = (name: string, sources: Sources, done: Done) => {
  const { files } = sources
  const draft = new Tree.Draft(files.tree)
  const from = new Map<string, string>()
  const [gone, moves] = [[] as Array<string>, [] as Array<[string, string, Tree.File]>]
  for (const { key, result } of done.results) {
    const change = JSON.parse(result as string) as Change
    const source = change === "" ? undefined : Tree.at(files.tree, key)
    if (source?.kind !== "file") continue
    if (change === null) {
      gone.push(extentOf(sources, key))
      continue
    }
    const { digest, size } = Tree.at(done.files.tree, key) as Tree.File
    const [to, file] = [
      join(splitKey(key)[0], change),
      { kind: "file", digest, size, executable: source.executable, withheld: source.withheld } as const
    ]
    draft.set(key, to === key ? file : undefined)
    if (to === key) from.set(key, key)
    else moves.push([key, to, file])
  }
  for (const path of gone) if (Tree.at(draft.tree, path) !== undefined) draft.set(path, undefined)

  const problems = moves.flatMap(([key, to, file]) => {
    if (gone.some((path) => contains(path, key))) return []
    let above = parentOf(to)
    while (Tree.at(draft.tree, above) === undefined) above = parentOf(above)
    const holder = Tree.at(draft.tree, above)!
    const next = fold(partsOf(to.slice(above.length))[0]!)
    if (holder.kind !== "folder" || [...holder.entries.keys()].some((other) => fold(other) === next)) {
      return [
        refusal(
          name,
          files.originOf(key).file,
          `It gave the path ${splitKey(to)[1]}, where another file lies. Give another path.`
        )
      ]
    }
    draft.set(to, file)
    from.set(to, key)
    return []
  })
  for (const [key] of moves) {
    for (
      let folder = parentOf(key);
      partsOf(folder).length > 2 &&
      Tree.at(draft.tree, folder)?.kind === "folder" &&
      Tree.folderAt(draft.tree, folder).entries.size === 0;
      folder = parentOf(folder)
    )
      draft.set(folder, undefined)
  }

  const changed: Files.Files = {
    tree: draft.tree,
    locate: (path, file) => (from.has(path) ? done.files.locate(from.get(path)!, file) : files.locate(path, file)),
    originOf: (path) => {
      const origin = files.originOf(from.get(path) ?? path)
      return from.has(path) ? { owner: origin.owner, file: origin.file, steps: [...origin.steps, name] } : origin
    }
  }
  return { changed, problems }
}

const transformFile = Effect.fnUntraced(function* (
  code: UserCode.UserCode,
  files: Files.Files,
  [key, file]: readonly [string, Tree.File],
  job: Job
): Effect.fn.Return<Made, Failure, Services> {
  const { name, run } = code.options
  const contents = yield* Contents
  const [{ file: item, steps }, [, path]] = [files.originOf(key), splitKey(key)]
  const [decoded] = yield* contents.read(files, [{ path: key, file }], (bytes) => decodeStrictly(item, bytes))
  if (Result.isFailure(decoded!))
    return yield* new InvalidEncoding({ ...decoded.failure, ...(steps.length > 0 && { steps }), transform: name })
  const text = decoded!.success
  const { isOpaque, reads, value } = yield* callCode(code, { job, item, run, more: { text, path } })
  if (value === undefined || value === null || value === text)
    return { result: value === null ? "null" : '""', reads, isOpaque }

  const given = Predicate.isString(value) ? { path, text: value } : (value as Readonly<Record<string, unknown>>)
  if (!Predicate.isString(given.path) || !Predicate.isString(given.text)) {
    return yield* refusal(name, item, "A transform gives text, `{ path, text }`, `null` or nothing.")
  }
  if (!staysWithin(given.path) || given.path.endsWith("/")) {
    return yield* refusal(
      name,
      item,
      `It gave the path ${JSON.stringify(given.path)}, which is no file within the skills folder.`
    )
  }
  const tree = Tree.put(Tree.empty, key, contents.hold(given.text, file))
  return { result: JSON.stringify(bare(normalOutput(given.path))), files: { ...Files.empty, tree }, reads, isOpaque }
})

/** `before` is the step that gives the sources. */
export const transformStep = Effect.fnUntraced(function* (
  step: UserCode.UserStep,
  turn: Turn,
  before: Outcome<Sources>
): Effect.fn.Return<Outcome<Sources>, Failure, Services> {
  const { cache = false, files: patterns, name } = step.options
  const code = yield* UserCode.prepare(step, turn, { declares: true, keyedOn: "all inputs" })

  return yield* perform(turn, {
    facts: code.facts,
    always: code.always,
    items: {
      code,
      shared: code.shared,
      list: Effect.flatMap(before.value, (sources) =>
        Effect.map(matchesIn(sources, patterns), (found) =>
          found.map((match): Item<Services> => ({
            key: match[0],
            digest: match[1].digest,
            run: (job) => transformFile(code, sources.files, match, job)
          }))
        )
      ),
      areReported: true,
      cached:
        cache && code.always === undefined
          ? (key) => ({
              outputs: [key],
              accepts: (result) =>
                Effect.filterOrFail(
                  Effect.sync((): unknown => JSON.parse(result)),
                  (path) => !path || (Predicate.isString(path) && staysWithin(path))
                )
            })
          : undefined,
      originOf: (path) => ({ owner: name, file: path, steps: [name] })
    },
    gather: (done) =>
      Effect.map(before.value, (sources) => {
        const { changed, problems } = apply(name, sources, done)
        return {
          value: Effect.succeed({ ...sources, files: changed }),
          problems,
          digest: () => Digest.of(before.digest + done.digest())
        }
      })
  })
})

/** Reads each skill's frontmatter. Each file is an item, as for a user's step with `each`. */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import * as Digest from "../disk/Digest.ts"
import { pauseIfDue } from "../disk/paced.ts"
import { join } from "../disk/paths.ts"
import type { Item } from "../engine/Items.ts"
import { Contents } from "../files/Contents.ts"
import { BuildError, InvalidEncoding, InvalidFrontmatter, type IoFailed, LimitExceeded } from "../report/Errors.ts"
import { madeBy } from "../report/wording.ts"
import type { Document, ParsedSkill, SkillFile } from "./Skill.ts"
import { type Findings, placeOf, type Sources } from "./Sources.ts"
import { splitSkill, type Unreadable } from "./splitSkill.ts"

/** Hands `use` the bytes of skills' files, as `scan` saw them. */
export const readSkillFiles = <S extends SkillFile, A>(
  { files }: Sources,
  skills: ReadonlyArray<S>,
  use: (content: Uint8Array, skill: S) => A
): Effect.Effect<Array<A>, IoFailed, Contents> =>
  Contents.use(({ read }) =>
    read(
      files,
      skills.map((skill) => ({
        skill,
        path: join(placeOf(skill.dir), skill.path),
        file: { kind: "file", digest: skill.digest, size: skill.size, executable: false, withheld: 0 } as const
      })),
      (content, { skill }) => use(content, skill)
    )
  )

type Reader = typeof import("./readSkill.ts")

let reader: Reader | undefined

const load = <A>(module: () => Promise<A>) =>
  Effect.andThen(pauseIfDue, Effect.tap(Effect.promise(module), Effect.yieldNow))

/** `yaml` loads some 70 files without a pause. Its smaller entry brings half of them, and after each half other fibers get a turn. */
const loadReader = () =>
  reader !== undefined
    ? Effect.succeed(reader)
    : Effect.andThen(
        load(() => import("yaml/util")),
        load(async () => (reader = await import("./readSkill.ts")))
      )

/**
 * An item's result is a digest of the frontmatter, followed by a document or an error as JSON. Where more than the
 * frontmatter went into the result, these blanks stand in for the digest.
 */
const noDigest = " ".repeat(Digest.length)

const blaming = (steps: ReadonlyArray<string>, error: Unreadable): Unreadable => {
  if (steps.length === 0 || error._tag === "LinkSavedAsText") return error
  if (error._tag === "InvalidEncoding") return new InvalidEncoding({ ...error, steps })
  return error._tag === "LimitExceeded"
    ? new LimitExceeded({ ...error, steps })
    : new InvalidFrontmatter({ ...error, steps })
}

/** Messages name the steps that made or changed the file. */
const resultOf = ({ steps }: SkillFile, read: Result.Result<Document, Unreadable>, digest = noDigest): string => {
  if (Result.isFailure(read))
    return noDigest + JSON.stringify(Schema.encodeSync(BuildError)(blaming(steps, read.failure)))
  const warnings = read.success.warnings.map((found) => ({ ...found, message: found.message + madeBy(steps) }))
  const usesBody = warnings.some(({ _tag }) => _tag === "MissingDescription")
  return (usesBody ? noDigest : digest) + JSON.stringify({ ...read.success, warnings })
}

/** `undefined` if the frontmatter has to be parsed, but no reader is `given`. */
const parseOne = (
  skill: SkillFile,
  bytes: Uint8Array,
  earlier: string | undefined,
  given?: Reader
): string | undefined => {
  const split = splitSkill(skill.file, bytes)
  if (Result.isFailure(split)) return resultOf(skill, Result.fail(split.failure))
  const { bodyLine, firstLine, lines } = split.success.fenced
  const digest = Digest.of(`${firstLine} ${bodyLine} ${skill.steps.join("\0")}\n${lines.join("\n")}`)
  if (earlier?.startsWith(digest) === true) return earlier
  return given && resultOf(skill, given.readSkill(skill.file, split.success), digest)
}

/**
 * Gives a result for each skill, where it can by reusing its `earlier` one. A broken file has a result like any other, since
 * `checkDuplicates` reports all problems together.
 */
export const resultsOf = Effect.fnUntraced(function* (
  sources: Sources,
  skills: ReadonlyArray<SkillFile>,
  earlier: ReadonlyMap<SkillFile, string | undefined> = new Map()
): Effect.fn.Return<ReadonlyArray<string>, IoFailed, Contents> {
  const parseAll = (given?: Reader) =>
    readSkillFiles(sources, skills, (bytes, skill) => parseOne(skill, bytes, earlier.get(skill), given))
  // Most edits are to the body, and those need no YAML parser.
  if (skills.every((skill) => earlier.get(skill) !== undefined)) {
    const results = yield* parseAll()
    if (results.every((result) => result !== undefined)) return results
  }
  return (yield* parseAll(yield* loadReader())) as ReadonlyArray<string>
})

export const itemsOf = ({ skills }: Findings<SkillFile>): Array<Item<never>> =>
  skills.map(({ digest, dir, file, steps }) => ({ key: `${dir}/${file}`, digest: digest + steps.join() }))

/** `results` are those of all skills, in order. */
export const gather = (scanned: Findings<SkillFile>, results: ReadonlyArray<string>): Findings<ParsedSkill> => {
  const skills: Array<ParsedSkill> = []
  const problems = [...scanned.problems]
  const texts = results.map((result) => result.slice(Digest.length))
  const documents = JSON.parse(`[${texts.join()}]`) as ReadonlyArray<Document>
  scanned.skills.forEach(({ digest, dir, file, path, size, steps }, at) => {
    const document = documents[at]!
    // Spelt out, since spreading an object into a larger one is slow enough to show in a rebuild.
    if ("_tag" in document) problems.push(Schema.decodeUnknownSync(BuildError)(document))
    else skills.push({ dir, path, file, steps, digest, size, document })
  })
  return { ...scanned, skills, problems, warnings: [] }
}

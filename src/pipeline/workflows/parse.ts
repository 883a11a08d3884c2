import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { Workspace } from "../../disk/Workspace.ts"
import type { BuildError, IoFailed } from "../../report/Errors.ts"
import type { Document, ParsedSkill, SkillFile } from "../../skills/Skill.ts"
import type { Findings } from "./scan.ts"

/** Hands `use` the bytes of skills' files, as `scan` saw them. */
export const readFiles = <S extends SkillFile, A>(
  skills: ReadonlyArray<S>,
  use: (content: Uint8Array, skill: S) => A
): Effect.Effect<Array<A>, IoFailed, Workspace> =>
  Workspace.use(({ contents, platform }) =>
    contents.read(
      skills.map((skill) => ({ path: `${platform.root}/${skill.file}`, file: skill })),
      (content, { file }) => use(content, file)
    )
  )

/** `yaml` loads some 70 files without a pause. Its smaller entry brings half of them, and then other fibers get a turn. */
const loadReader = Effect.promise(() => import("yaml/util")).pipe(
  Effect.andThen(Effect.yieldNow),
  Effect.andThen(Effect.promise(() => import("../../skills/readSkill.ts")))
)

/** Spelt out, since spreading an object into a larger one is slow enough to show in a rebuild. */
const withDocument = ({ digest, dir, file, path, size }: SkillFile, document: Document): ParsedSkill => ({
  dir,
  path,
  file,
  digest,
  size,
  document
})

/** Reads each skill's frontmatter. A file that is as it was in `earlier` is not read again. */
export const parse = Effect.fnUntraced(function* (
  scanned: Findings<SkillFile>,
  earlier: ReadonlyArray<ParsedSkill> = []
): Effect.fn.Return<Findings<ParsedSkill>, IoFailed, Workspace> {
  const known = new Map<string, Pick<ParsedSkill, "digest" | "document">>(earlier.map((skill) => [skill.file, skill]))
  const changed = scanned.skills.filter(({ digest, file }) => known.get(file)?.digest !== digest)
  const problems: Array<BuildError> = [...scanned.problems]

  if (changed.length > 0) {
    const { readSkill } = yield* loadReader
    const results = yield* readFiles(changed, (content, skill) => ({ skill, result: readSkill(skill.file, content) }))
    for (const { result, skill } of results) {
      if (Result.isSuccess(result)) known.set(skill.file, { digest: skill.digest, document: result.success })
      else {
        problems.push(result.failure)
        known.delete(skill.file)
      }
    }
  }

  const skills = scanned.skills
    .filter(({ file }) => known.has(file))
    .map((skill) => withDocument(skill, known.get(skill.file)!.document))
  return { skills, shadowed: scanned.shadowed, problems, warnings: skills.flatMap(({ document }) => document.warnings) }
})

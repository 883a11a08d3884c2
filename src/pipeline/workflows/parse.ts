import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import { paced } from "../../disk/paced.ts"
import { Workspace } from "../../disk/Workspace.ts"
import type { BuildError, IoFailed } from "../../report/Errors.ts"
import type { Document, ParsedSkill, SkillFile } from "../../skills/Skill.ts"
import type { Findings } from "./scan.ts"

/** The bytes of skills' files, as `scan` saw them. */
export const readFiles = (skills: ReadonlyArray<SkillFile>): Effect.Effect<Array<Uint8Array>, IoFailed, Workspace> =>
  Workspace.use(({ contents, platform }) =>
    contents.read(skills.map((skill) => ({ path: `${platform.root}/${skill.file}`, file: skill })))
  )

/** Reads each skill's frontmatter. A file that is as it was in `earlier` is not read again. */
export const parse = Effect.fnUntraced(function* (
  scanned: Findings<SkillFile>,
  earlier: ReadonlyArray<ParsedSkill> = []
): Effect.fn.Return<Findings<ParsedSkill>, IoFailed, Workspace> {
  const known = new Map(earlier.map((skill) => [skill.file, skill]))
  const changed = scanned.skills.filter(({ digest, file }) => known.get(file)?.digest !== digest)
  const documents = new Map<string, Document>(earlier.map(({ document, file }) => [file, document]))
  const problems: Array<BuildError> = [...scanned.problems]

  if (changed.length > 0) {
    const { readSkill } = yield* Effect.promise(() => import("../../skills/readSkill.ts"))
    const contents = yield* readFiles(changed)
    yield* paced(changed, ({ file }, index) => {
      const result = readSkill(file, contents[index]!)
      if (Result.isSuccess(result)) return documents.set(file, result.success)
      problems.push(result.failure)
      return documents.delete(file)
    })
  }

  const skills = scanned.skills.flatMap((skill) => {
    const document = documents.get(skill.file)
    return document === undefined ? [] : [{ ...skill, document }]
  })
  return { skills, shadowed: scanned.shadowed, problems, warnings: skills.flatMap(({ document }) => document.warnings) }
})

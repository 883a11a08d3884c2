/** Reads each skill's frontmatter. Each file is an item, as for a user's step with `each`. */
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import * as Schema from "effect/Schema"
import { join } from "../disk/paths.ts"
import type { Done } from "../engine/ItemMemory.ts"
import { Contents } from "../files/Contents.ts"
import { BuildError, type IoFailed } from "../report/Errors.ts"
import type { Document, ParsedSkill, SkillFile } from "./Skill.ts"
import { type Findings, placeOf, type Sources } from "./Sources.ts"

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

let reader: typeof import("./readSkill.ts") | undefined

/** `yaml` loads some 70 files without a pause. Its smaller entry brings half of them, and then other fibers get a turn. */
const loadReader = Effect.suspend(() =>
  reader !== undefined
    ? Effect.succeed(reader)
    : Effect.promise(() => import("yaml/util")).pipe(
        Effect.andThen(Effect.yieldNow),
        Effect.andThen(Effect.promise(async () => (reader = await import("./readSkill.ts"))))
      )
)

export interface ParseItem {
  readonly key: string
  readonly digest: string
  /** A broken file is a result like any other, since `checkDuplicates` reports all problems together. */
  readonly run: () => Effect.Effect<{ readonly result: string }, IoFailed, Contents>
}

export const itemsOf = ({ skills, sources }: Findings<SkillFile>): Array<ParseItem> =>
  skills.map((skill) => ({
    key: `${skill.dir}/${skill.file}`,
    digest: skill.digest + skill.steps.join(),
    run: () =>
      Effect.flatMap(loadReader, ({ readMadeSkill }) =>
        Effect.map(readSkillFiles(sources, [skill], readMadeSkill), ([read]) => ({
          result: JSON.stringify(Result.isSuccess(read!) ? read.success : Schema.encodeSync(BuildError)(read!.failure))
        }))
      )
  }))

/** `results` are those of the items, in order. */
export const gather = (
  scanned: Findings<SkillFile>,
  results: ReadonlyArray<Pick<Done["results"][number], "result">>
): Findings<ParsedSkill> => {
  const skills: Array<ParsedSkill> = []
  const problems = [...scanned.problems]
  scanned.skills.forEach(({ digest, dir, file, path, size, steps }, at) => {
    const document = JSON.parse(results[at]!.result as string) as Document
    // Spelt out, since spreading an object into a larger one is slow enough to show in a rebuild.
    if ("_tag" in document) problems.push(Schema.decodeUnknownSync(BuildError)(document))
    else skills.push({ dir, path, file, steps, digest, size, document })
  })
  return { ...scanned, skills, problems, warnings: [] }
}

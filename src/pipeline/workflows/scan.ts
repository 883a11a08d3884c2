import * as Effect from "effect/Effect"
import { toolErrors } from "../../coldbox/tools.ts"
import * as Tree from "../../disk/Tree.ts"
import type { BuildError, IoFailed } from "../../report/Errors.ts"
import { type Warning, warning } from "../../report/Warning.ts"
import { discover, type Shadowed } from "../../skills/discover.ts"
import type { SkillFile } from "../../skills/Skill.ts"
import * as Layout from "../Layout.ts"
import { Project } from "../Project.ts"
import * as Sources from "../Sources.ts"

/** Skills on their way to `checkDuplicates`, with all that was found wrong so far. */
export interface Findings<S> {
  /** Sorted by path. */
  readonly skills: ReadonlyArray<S>
  readonly shadowed: ReadonlyArray<Shadowed>
  readonly problems: ReadonlyArray<BuildError>
  /** Those of the latest workflow alone. */
  readonly warnings: ReadonlyArray<Warning>
}

/** Reads the sources and finds the skills' files. */
export const scan: Effect.Effect<Findings<SkillFile>, IoFailed, Project> = Effect.gen(function* () {
  const { producers, settings, sources: read } = yield* Project
  const sources = yield* read
  const folders = sources.skills.map(({ label, tree }) => ({ label, tree: tree ?? Tree.empty }))
  const { shadowed, skillFiles, warnings } = discover(folders, settings.skills.nested)
  const missing = sources.skills
    .filter(({ faults, tree }) => settings.skills.dirsAreNamed && tree === undefined && faults.length === 0)
    .map(({ label }) =>
      warning(
        "MissingSkillsFolder",
        "`skills.dirs` names this folder, which does not exist. Make it, or mend the name.",
        { file: label }
      )
    )
  return {
    skills: skillFiles,
    shadowed,
    problems: [
      ...Sources.all(sources).flatMap(({ faults }) => faults),
      ...toolErrors(sources.tools.label, sources.tools.tree ?? Tree.empty),
      ...Layout.conflictsOfApp(sources.app),
      ...producers.flatMap((step) => Layout.conflictsWithApp(Layout.declaredClaim(step), sources.app))
    ],
    warnings: [...missing, ...warnings]
  }
})

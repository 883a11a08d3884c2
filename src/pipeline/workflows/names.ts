import * as Effect from "effect/Effect"
import { type BuildFailed, refuse } from "../../report/Failure.ts"
import { assignNames, duplicates } from "../../skills/names.ts"
import { type NamedSkill, type ParsedSkill, type Skill, toSkill } from "../../skills/Skill.ts"
import type { Findings } from "./scan.ts"

/** Names each skill, and drops those whose name an earlier skills folder has taken. */
export const resolveNames = (parsed: Findings<ParsedSkill>): Effect.Effect<Findings<NamedSkill>> =>
  Effect.sync(() => {
    const { shadowed, skills, warnings } = assignNames(parsed.skills)
    return { skills, shadowed: [...parsed.shadowed, ...shadowed], problems: parsed.problems, warnings }
  })

/** Fails with every duplicate name and every problem found so far. */
export const checkDuplicates = (named: Findings<NamedSkill>): Effect.Effect<ReadonlyArray<Skill>, BuildFailed> =>
  Effect.suspend(() => Effect.as(refuse([...named.problems, ...duplicates(named.skills)]), named.skills.map(toSkill)))

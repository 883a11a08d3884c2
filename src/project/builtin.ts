/** The built-in steps, as references for `needs`, `after`, `each` and `steps`. */
import { branded, type Step } from "../engine/Step.ts"
import type { Warning } from "../report/Warning.ts"
import type { NamedSkill, ParsedSkill, Skill, SkillContents, SkillFile } from "../skills/Skill.ts"
import type { Findings } from "../skills/Sources.ts"
import type { ChangeSet } from "./changeSets.ts"

const named = <A>(name: string): Step<A> => branded("builtin", { name })

export const scan: Step<Findings<SkillFile>> = named("scan")
export const parse: Step<Findings<ParsedSkill>> = named("parse")
export const resolveNames: Step<Findings<NamedSkill>> = named("resolve-names")
/** The valid skills, without their bodies. */
export const checkDuplicates: Step<ReadonlyArray<Skill>> = named("check-duplicates")
/** The same with their bodies and files. Its folder holds `app/skills/`. */
export const skillContents: Step<ReadonlyArray<SkillContents>> = named("skill-contents")
/** The warnings of `check`. */
export const lint: Step<ReadonlyArray<Warning>> = named("lint-skills")
export const cleanTarget: Step<ChangeSet> = named("clean-target")
export const copyTree: Step<ChangeSet> = named("copy-tree")
export const writeConfig: Step<ChangeSet> = named("write-config")
/** A digest of the app. Its folder is the outDir. */
export const publish: Step<string> = named("publish")

/** What each skill is called, and what happens when two are called the same. */
import { nameOf, namesakes, parentOf } from "../disk/paths.ts"
import { DuplicateSkillName } from "../report/Errors.ts"
import { type Warning, warning } from "../report/Warning.ts"
import type { Shadowed } from "./discover.ts"
import type { NamedSkill, ParsedSkill } from "./Skill.ts"

export const folderNameOf = ({ path }: ParsedSkill): string => nameOf(parentOf(path))

export interface Naming {
  readonly skills: ReadonlyArray<NamedSkill>
  readonly shadowed: ReadonlyArray<Shadowed>
  readonly warnings: ReadonlyArray<Warning>
}

/** An earlier skills folder wins a name. Namesakes within one folder all stay, for `duplicates` to find. */
export const assignNames = (parsed: ReadonlyArray<ParsedSkill>): Naming => {
  const named = parsed.map((skill) => ({ ...skill, name: skill.document.name ?? folderNameOf(skill) }))
  const winners = new Map<NamedSkill, NamedSkill>()
  for (const group of namesakes(named.some(({ dir }) => dir > 0) ? named : [], ({ name }) => name)) {
    const [winner, ...others] = group.toSorted((a, b) => a.dir - b.dir)
    for (const skill of others) {
      if (group.filter(({ dir }) => dir === skill.dir).length === 1) winners.set(skill, winner!)
    }
  }
  return {
    skills: named.filter((skill) => !winners.has(skill)),
    shadowed: [...winners.keys()].map(({ dir, path }) => ({ dir, path: parentOf(path) })),
    warnings: [...winners].map(([{ file, name }, winner]) =>
      warning(
        "SkillShadowed",
        `${winner.file} has the name "${name}" too and comes first, so this skill is not copied. Rename or exclude it.`,
        { file, files: [winner.file, file] }
      )
    )
  }
}

export const duplicates = (skills: ReadonlyArray<NamedSkill>): Array<DuplicateSkillName> =>
  namesakes(skills, ({ name }) => name).map(
    (group) => new DuplicateSkillName({ name: group[0].name, files: group.map(({ file }) => file) })
  )

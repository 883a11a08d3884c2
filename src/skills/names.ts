/** What each skill is called, and what happens when two share a name or a folder. */
import * as Effect from "effect/Effect"
import * as Layout from "../coldbox/layout.ts"
import { contains, fold, join, nameOf, namesakes, parentOf } from "../disk/paths.ts"
import * as Files from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import * as TreeDiff from "../files/TreeDiff.ts"
import { type BuildError, DuplicateSkillName } from "../report/Errors.ts"
import { type BuildFailed, refuse } from "../report/Failure.ts"
import { type Warning, warning } from "../report/Warning.ts"
import { skillFileIn } from "./discover.ts"
import { type NamedSkill, type ParsedSkill, type Skill, toSkill } from "./Skill.ts"
import { type Findings, type Place, skillsIn, type Sources } from "./Sources.ts"

export const folderNameOf = ({ path }: ParsedSkill): string => nameOf(parentOf(path))

const isCategory = (node: Tree.Node | undefined): node is Tree.Folder =>
  node?.kind === "folder" && skillFileIn(node) === undefined

/** Category folders merge where skills are nested; any other entry belongs whole to the first folder that has it. */
const losers = (earlier: Tree.Folder, later: Tree.Folder, nested: boolean, path = ""): Array<string> => {
  const taken = new Set([...earlier.entries.keys()].map(fold))
  return [...later.entries].flatMap(([name, node]) => {
    const rival = earlier.entries.get(name)
    // A folder that holds nothing to copy, as git leaves it behind, is in nobody's way.
    if (rival?.kind === "folder" && node.kind === "folder" && (rival.count === 0 || node.count === 0)) return []
    if (nested && isCategory(rival) && isCategory(node)) return losers(rival, node, nested, join(path, name))
    return taken.has(fold(name)) ? [join(path, name)] : []
  })
}

/** Whether links lead to one real entry from both places. */
const isSameEntry = (one: Tree.Node | undefined, other: Tree.Node | undefined) =>
  one !== undefined &&
  other !== undefined &&
  Tree.signature(one) === Tree.signature(other) &&
  one.stamp?.ino === other.stamp?.ino

/** Goes through `skills.dirs` in order. What loses is not copied, and so shadows nothing itself. */
const shadowing = (sources: Sources, skills: ReadonlyArray<NamedSkill>) => {
  const lost: Array<Place & { readonly file: string }> = []
  const warnings: Array<Warning> = []
  const winners = new Map<string, NamedSkill>()
  let earlier = Tree.empty
  for (const [dir, { canShadow, label, nested }] of sources.folders.entries()) {
    if (!canShadow) continue
    const { tree } = skillsIn(sources, dir)
    const paths = losers(earlier, tree, nested)
    for (const path of paths.filter((entry) => !isSameEntry(Tree.at(tree, entry), Tree.at(earlier, entry)))) {
      warnings.push(
        warning(
          "SkillShadowed",
          `An earlier skills folder has its own ${path}, so this one is not copied. Rename or remove one of the two.`,
          { file: join(label, path) }
        )
      )
    }
    const own = skills.filter((skill) => skill.dir === dir && !paths.some((path) => contains(path, skill.path)))
    // Namesakes within one folder all stay, for `checkDuplicates` to find.
    const duplicated = new Set(namesakes(own, ({ name }) => name).flat())
    for (const skill of own) {
      const { file, name, path } = skill
      const winner = winners.get(fold(name))
      if (winner === undefined) winners.set(fold(name), skill)
      if (winner === undefined || duplicated.has(skill)) continue
      paths.push(parentOf(path))
      if (isSameEntry(Tree.at(tree, parentOf(path)), Tree.at(earlier, parentOf(winner.path)))) continue
      warnings.push(
        warning(
          "SkillShadowed",
          `${winner.file} has the name "${name}" too and comes first, so this skill is not copied. Rename or remove one of the two.`,
          { file, files: [winner.file, file] }
        )
      )
    }
    lost.push(...paths.map((path) => ({ dir, path, file: join(label, path) })))
    earlier = TreeDiff.union(earlier, Tree.without(tree, paths))
  }
  return { lost, warnings }
}

/** No two sources may share a skill's folder, not even with different files in it. */
const folderConflicts = (
  sources: Sources,
  skills: ReadonlyArray<NamedSkill>,
  shadowed: ReadonlyArray<Place>
): ReadonlyArray<BuildError> =>
  Files.merge(
    sources.folders.map((_, dir) => {
      const files = skillsIn(sources, dir)
      const draft = new Tree.Draft(files.tree)
      for (const skill of skills) if (skill.dir === dir) draft.set(parentOf(skill.path), Tree.placeholder)
      for (const place of shadowed) if (place.dir === dir) draft.set(place.path, undefined)
      return Files.under({ ...files, tree: draft.tree }, Layout.skillsFolder)
    })
  ).conflicts

/** Names each skill, and drops those that an earlier one of `skills.dirs` shadows. */
export const assignNames = ({ sources, ...parsed }: Findings<ParsedSkill>): Findings<NamedSkill> => {
  const named = parsed.skills.map((skill): NamedSkill => {
    const { digest, dir, document, file, path, size, steps } = skill
    return { dir, path, file, steps, digest, size, document, name: document.name ?? folderNameOf(skill) }
  })
  const { lost, warnings } =
    sources.folders.filter(({ canShadow }) => canShadow).length > 1
      ? shadowing(sources, named)
      : { lost: [], warnings: [] }
  const skills = named.filter(({ dir, path }) => !lost.some((place) => place.dir === dir && contains(place.path, path)))
  const shadowed = [...parsed.shadowed, ...lost.map(({ dir, path }) => ({ dir, path }))]
  // What is wrong with a skill that is not copied is no reason to fail.
  const isShadowed = (problem: BuildError) =>
    "file" in problem && lost.some(({ file }) => contains(file, problem.file ?? ""))
  const conflicts = sources.folders.some(({ canShadow }) => !canShadow)
    ? folderConflicts(sources, skills, shadowed)
    : []
  return {
    skills,
    sources,
    shadowed,
    problems: [
      ...parsed.problems.filter((problem) => sources.problems.includes(problem) || !isShadowed(problem)),
      ...conflicts
    ],
    warnings: [...skills.flatMap(({ document }) => document.warnings), ...warnings]
  }
}

/** Fails with every duplicate name and every problem found so far. */
export const validSkills = ({
  problems,
  skills
}: Findings<NamedSkill>): Effect.Effect<ReadonlyArray<Skill>, BuildFailed> => {
  const duplicates = namesakes(skills, ({ name }) => name).map((group) => {
    const steps = [...new Set(group.flatMap((skill) => skill.steps))]
    return new DuplicateSkillName({
      name: group[0].name,
      files: group.map(({ file }) => file),
      ...(steps.length > 0 && { steps })
    })
  })
  return Effect.map(refuse([...problems, ...duplicates]), () => skills.map(toSkill))
}

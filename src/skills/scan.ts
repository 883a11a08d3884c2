/** Finds the skills' files in the sources, and all that is wrong with where things lie. */
import * as Effect from "effect/Effect"
import * as Layout from "../coldbox/layout.ts"
import { toolErrors } from "../coldbox/tools.ts"
import { join, nameOf, parentOf } from "../disk/paths.ts"
import type { Contents } from "../files/Contents.ts"
import * as Files from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import { type BuildError, InvalidSkillPath, type IoFailed } from "../report/Errors.ts"
import { type Warning, warning } from "../report/Warning.ts"
import { counted, some } from "../report/wording.ts"
import { findSkills } from "./discover.ts"
import { nearMisses } from "./nearMisses.ts"
import { type SkillFile, skillFileName } from "./Skill.ts"
import { type Findings, type SkillsFolder, skillsIn, type Sources } from "./Sources.ts"

export interface Options {
  readonly makesApp: boolean
  /** The places in the app that users' steps declare. */
  readonly claims: ReadonlyArray<Files.Files>
}

const unloadedWarning = (
  { label, nested }: SkillsFolder,
  source: Files.Files,
  paths: ReadonlyArray<string>
): Warning => {
  const files = paths.map((path) => source.originOf(path).file)
  const mends = [
    ...(paths.some((path) => !path.includes("/"))
      ? [`Move a SKILL.md that lies directly in ${label}/ into a folder of its own.`]
      : []),
    ...(!nested && paths.some((path) => path.includes("/"))
      ? ["Set `skills: { nested: true }` to load those in category folders."]
      : [])
  ]
  return warning(
    "NestedSkillIgnored",
    `The app will not load ${counted(files.length, "skill")}: ${some(files)}. ${mends.join(" ")}`,
    { file: files[0], files }
  )
}

const appProblems = ({ files }: Sources, { claims }: Options): Array<BuildError> => {
  const own = Files.within(files, "app")
  const ownPlaced = Files.under(own, Layout.appFolder)
  return [
    ...toolErrors("tools", Tree.folderAt(files.tree, "tools")),
    ...(own.tree.count === 0
      ? []
      : [
          ...Files.merge([...Layout.reserved(own.tree), ownPlaced]).conflicts,
          ...Files.merge([ownPlaced, ...claims]).conflicts
        ])
  ]
}

export const scanSources = Effect.fnUntraced(function* (
  sources: Sources,
  options: Options
): Effect.fn.Return<Findings<SkillFile>, IoFailed, Contents> {
  const skills: Array<SkillFile> = []
  const problems = [...sources.problems, ...(options.makesApp ? appProblems(sources, options) : [])]
  const warnings: Array<Warning> = []
  const all = sources.folders.map((_, dir) => skillsIn(sources, dir))

  for (const [dir, folder] of sources.folders.entries()) {
    const files = all[dir]!
    const discovery = findSkills(files.tree, folder.nested)
    for (const { node, path } of discovery.found) {
      // Any other kind of entry has its own error from the walk.
      if (node.kind !== "file") continue
      const { file, steps } = files.originOf(path)
      skills.push({ dir, path, file, steps, digest: node.digest, size: node.size })
      if (options.makesApp && path.includes("\\")) problems.push(new InvalidSkillPath({ file }))
      if (nameOf(path) === skillFileName) continue
      warnings.push(
        warning(
          "SkillFileCase",
          `Other tools look for ${join(parentOf(file), skillFileName)}, in that letter case. Rename it.`,
          { file }
        )
      )
    }
    if (discovery.unloaded.length > 0) warnings.push(unloadedWarning(folder, files, discovery.unloaded))
    const misses = yield* nearMisses(files, discovery, (path) =>
      all.some(({ tree }) => Tree.folderAt(tree, path).count > 0)
    )
    problems.push(...misses.problems)
    warnings.push(...misses.warnings)
  }
  return {
    skills: skills.toSorted((a, b) => (a.path < b.path ? -1 : Number(a.path > b.path))),
    sources,
    shadowed: [],
    problems,
    warnings
  }
})

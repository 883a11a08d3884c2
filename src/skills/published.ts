/** The skills' files as they will lie in the app. */
import * as Effect from "effect/Effect"
import * as Layout from "../coldbox/layout.ts"
import * as Digest from "../disk/Digest.ts"
import { join, parentOf } from "../disk/paths.ts"
import type { Element } from "../engine/Definition.ts"
import type { Contents } from "../files/Contents.ts"
import * as Files from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import type { IoFailed } from "../report/Errors.ts"
import { findSkills } from "./discover.ts"
import { readSkillFiles } from "./parse.ts"
import { type NamedSkill, type SkillContents, toSkill } from "./Skill.ts"
import { type Findings, placeOf, skillsIn, type Sources } from "./Sources.ts"
import { bodyOf, decodeText } from "./text.ts"

/** All in the skills folders, less what is shadowed and the skills that `findings` no longer has. */
export const skillsFiles = ({ shadowed, skills, sources }: Findings<NamedSkill>): Files.Files => {
  const kept = new Set(skills.map(({ dir, path }) => `${dir}/${path}`))
  const parts = sources.folders.flatMap(({ nested }, dir) => {
    if (Tree.at(sources.files.tree, placeOf(dir)) === undefined) return []
    const files = skillsIn(sources, dir)
    const dropped = findSkills(files.tree, nested).found.filter(({ path }) => !kept.has(`${dir}/${path}`))
    const paths = [
      ...dropped.map(({ path }) => parentOf(path)),
      ...shadowed.filter((place) => place.dir === dir).map(({ path }) => path)
    ]
    return [Files.under(Files.without(files, paths), Layout.skillsFolder)]
  })
  return parts.length === 1 ? parts[0]! : Files.merge(parts).files
}

/** The copies of all sources, from the outDir. */
export const appFiles = (named: Findings<NamedSkill>): Files.Files => {
  const { files } = named.sources
  const copyOf = (source: string, place: string) =>
    Tree.at(files.tree, source) === undefined ? [] : [Files.under(Files.within(files, source), place)]
  return Files.merge([skillsFiles(named), ...copyOf("tools", Layout.toolsFolder), ...copyOf("app", Layout.appFolder)])
    .files
}

export const folderOf = ({ files }: Sources, { dir, path }: NamedSkill): Files.Files =>
  Files.within(files, join(placeOf(dir), parentOf(path)))

/** Adds each skill's body, its files, and a digest of its folder. */
export const contentsOf = (
  sources: Sources,
  skills: ReadonlyArray<NamedSkill>
): Effect.Effect<Array<SkillContents>, IoFailed, Contents> =>
  readSkillFiles(sources, skills, (content, skill) => {
    const { tree } = folderOf(sources, skill)
    return {
      ...toSkill(skill),
      source: skill.file,
      body: bodyOf(decodeText(content), skill.document.bodyLine),
      digest: tree.digest,
      files: Tree.files(tree)
        .map(([path]) => path)
        .toSorted()
    }
  })

/** For `each`. A skill's file is read only if its item runs. */
export const elementsOf = ({ skills, sources }: Findings<NamedSkill>): Effect.Effect<Array<Element>, never, Contents> =>
  Effect.map(Effect.context<Contents>(), (services) => {
    const trees = sources.folders.map((_, dir) => skillsIn(sources, dir).tree)
    return skills.map((skill) => ({
      key: skill.name,
      digest: Digest.of(`${Tree.folderAt(trees[skill.dir]!, parentOf(skill.path)).digest} ${skill.path} ${skill.file}`),
      value: Effect.suspend(() =>
        Effect.provideContext(
          Effect.map(contentsOf(sources, [skill]), ([contents]) => contents),
          services
        )
      ),
      files: () => folderOf(sources, skill)
    }))
  })

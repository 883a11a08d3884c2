import * as Effect from "effect/Effect"
import { parentOf } from "../../disk/paths.ts"
import * as Tree from "../../disk/Tree.ts"
import type { Workspace } from "../../disk/Workspace.ts"
import type { IoFailed } from "../../report/Errors.ts"
import { type NamedSkill, type SkillContents, toSkill } from "../../skills/Skill.ts"
import { bodyOf, decodeText } from "../../skills/text.ts"
import { Project } from "../Project.ts"
import type { Sources } from "../Sources.ts"
import { readFiles } from "./parse.ts"

export const folderOf = (sources: Sources, { dir, path }: NamedSkill): Tree.Folder =>
  Tree.at(sources.skills[dir]!.tree!, parentOf(path)) as Tree.Folder

/** Adds each skill's body, and a digest of its folder. */
export const skillContents = Effect.fnUntraced(function* (
  skills: ReadonlyArray<NamedSkill>
): Effect.fn.Return<ReadonlyArray<SkillContents>, IoFailed, Project | Workspace> {
  const sources = yield* (yield* Project).sources
  return yield* readFiles(skills, (content, skill) => ({
    ...toSkill(skill),
    source: skill.file,
    body: bodyOf(decodeText(content), skill.document.bodyLine),
    digest: folderOf(sources, skill).digest
  }))
})

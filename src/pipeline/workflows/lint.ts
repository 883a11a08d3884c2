import * as Effect from "effect/Effect"
import { contains, parentOf } from "../../disk/paths.ts"
import { placed } from "../../disk/Stage.ts"
import * as Tree from "../../disk/Tree.ts"
import * as TreeDiff from "../../disk/TreeDiff.ts"
import type { Workspace } from "../../disk/Workspace.ts"
import type { IoFailed } from "../../report/Errors.ts"
import { type Warning, warning } from "../../report/Warning.ts"
import { fileLinks } from "../../skills/markdownLinks.ts"
import { checkRules } from "../../skills/rules.ts"
import type { NamedSkill } from "../../skills/Skill.ts"
import { bodyOf, decodeText } from "../../skills/text.ts"
import * as Layout from "../Layout.ts"
import { Project } from "../Project.ts"
import { readFiles } from "./parse.ts"
import type { Findings } from "./scan.ts"

/** Finds breaches of the Agent Skills rules, and links that will lead nowhere in the app. */
export const lint = Effect.fnUntraced(function* ({
  shadowed,
  skills
}: Findings<NamedSkill>): Effect.fn.Return<Array<Warning>, IoFailed, Project | Workspace> {
  const { settings, sources } = yield* Project
  const { outDir, platform } = settings
  const copied = TreeDiff.unionAll(Layout.mountsOf(yield* sources, shadowed).map(placed))
  const found = yield* readFiles(skills, (content, skill) => ({
    skill,
    rules: checkRules(skill),
    links: fileLinks(bodyOf(decodeText(content), skill.document.bodyLine))
  }))

  const warnings: Array<Warning> = []
  for (const { links, rules, skill } of found) {
    warnings.push(...rules)
    for (const { line, target } of links) {
      const inApp = platform.resolve(outDir, Layout.skillsFolder, parentOf(skill.path), target)
      if (contains(outDir, inApp) && Tree.at(copied, inApp.slice(outDir.length)) !== undefined) continue
      const inSource = yield* Effect.orElseSucceed(
        platform.stat(platform.resolve(parentOf(skill.file), target)),
        () => undefined
      )
      const location = { file: skill.file, line: skill.document.bodyLine + line }
      warnings.push(
        inSource === undefined
          ? warning(
              "BrokenLink",
              `This links to ${target}, which does not exist. Add the file, or mend the link.`,
              location
            )
          : warning(
              "LinkNotCopied",
              `This links to ${target}, which will not be in the app. Move it into the skill's folder, under a name that is copied.`,
              location
            )
      )
    }
  }
  return warnings
})

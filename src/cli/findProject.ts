import * as path from "node:path"
import { tryLstat } from "../disk/tryLstat.ts"
import { upFrom } from "../node/paths.ts"
import { configFileNames } from "../project/Config.ts"

const has = (folder: string, name: string) => tryLstat(path.join(folder, name)) !== undefined

/** A `skills/` within a skill, an agent's folder or an outDir makes no project. */
const isInner = (folder: string, workspace: ReadonlyArray<string>) =>
  workspace
    .slice(workspace.indexOf(folder), -1)
    .some(
      (above) => has(above, ".bxagents") || (has(above, "SKILL.md") && path.basename(path.dirname(above)) === "skills")
    ) ||
  (path.basename(folder).startsWith(".") && folder !== workspace.at(-1))

/** The nearest folder with a config or `skills/`, from `start` up to the one with `.git`. Without either, `start` itself. */
export const findProject = (start: string): string => {
  const here = path.resolve(start)
  if (configFileNames.some((name) => has(here, name)) || has(here, ".git")) return here
  const folders = upFrom(here)
  const workspace = folders.slice(0, folders.findIndex((folder) => has(folder, ".git")) + 1)
  const isProject = (folder: string) =>
    configFileNames.some((name) => has(folder, name)) || (has(folder, "skills") && !isInner(folder, workspace))
  return workspace.find(isProject) ?? here
}

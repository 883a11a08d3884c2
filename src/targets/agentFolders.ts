import type { Step } from "../index.ts"
import { target, type TargetOptions, within } from "./target.ts"

export interface AgentFoldersOptions extends TargetOptions {
  /** Default: `.agents/skills` and `.claude/skills`, which together reach the common coding agents. */
  readonly dirs?: ReadonlyArray<string> | undefined
}

/**
 * Copies each skill into the folders that coding agents read, in the project.
 *
 * @example
 * ```ts
 * import { defineConfig } from "bxagents"
 * import { agentFolders } from "bxagents/targets"
 *
 * export default defineConfig({ app: false, steps: [agentFolders({ dirs: [".claude/skills"] })] })
 * ```
 */
export const agentFolders = ({ dirs, inProject = true, ...options }: AgentFoldersOptions = {}): Step<
  ReadonlyArray<string | null>
> => {
  const folders = (dirs ?? [".agents/skills", ".claude/skills"]).map((folder) =>
    within(options.dir ?? ".", `${folder}/`)
  )
  return target(
    {
      name: ["agent-folders", ...(dirs ?? [])].join(" "),
      outputs: folders,
      each: ({ files, name }, write) => {
        for (const folder of folders) for (const { content, path } of files) write(`${folder}${name}/${path}`, content)
        return name
      }
    },
    { ...options, inProject }
  )
}

/** Steps that bring the skills to other agents. They use nothing but what `bxagents` exports. */
export { agentFolders, type AgentFoldersOptions } from "./agentFolders.ts"
export { archives } from "./archives.ts"
export { plugin, type PluginOptions } from "./plugin.ts"
export type { TargetOptions } from "./target.ts"
export { wellKnown } from "./wellKnown.ts"

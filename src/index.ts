export { defineStep } from "./engine/Step.ts"
export type {
  AnyStep,
  Changes,
  ErrorOf,
  ItemContext,
  Needs,
  ResultOf,
  ServicesOf,
  Step,
  StepContext,
  StepFile,
  StepOptions
} from "./engine/Step.ts"
export {
  type AnyTransform,
  defineTransform,
  type Transform,
  type TransformContext,
  type Transformed
} from "./skills/Transform.ts"
export { defineConfig } from "./project/Config.ts"
export type { CacheConfig, Config, SkillsConfig, SkillsSource } from "./project/Config.ts"
export { type FromEnv, fromEnv } from "./coldbox/FromEnv.ts"
export * as builtin from "./project/builtin.ts"

export { build, type Build, type BuildOptions } from "./project/build.ts"
export { check } from "./project/check.ts"
export { clean, type CleanOptions } from "./project/clean.ts"
export { graph } from "./project/graph.ts"
export { list, type ListedSkill, type Listing } from "./project/list.ts"
export type { RunOptions } from "./project/open.ts"
export { CacheError, CacheStore } from "./engine/cache/CacheStore.ts"

export {
  checkDuplicates,
  cleanTarget,
  copyTree,
  parse,
  projectLayer,
  publish,
  resolveNames,
  scan,
  writeConfig
} from "./project/workflows.ts"
export type { Project as ProjectServices } from "./project/workflows.ts"
export type { ChangeSet } from "./project/changeSets.ts"
export type { Findings } from "./skills/Sources.ts"
export type { Frontmatter, NamedSkill, ParsedSkill, Skill, SkillContents, SkillFile } from "./skills/Skill.ts"
export { findLeaks } from "./skills/leaks.ts"
export { fileLinks } from "./skills/fileLinks.ts"

export type { BuildEvent } from "./report/BuildEvent.ts"
export { BuildReport, CatalogEntry, GraphEntry, ItemCounts, StepReport } from "./report/BuildReport.ts"
export { BuildFailed, type TypedBuildError } from "./report/Failure.ts"
export * from "./report/Errors.ts"
export type { Location } from "./report/Location.ts"
export { Warning, WarningTag } from "./report/Warning.ts"

export { defineStep } from "./graph/Step.ts"
export type {
  AnyStep,
  Changes,
  ErrorOf,
  Needs,
  ResultOf,
  ServicesOf,
  Step,
  StepContext,
  StepOptions
} from "./graph/Step.ts"
export { defineConfig } from "./pipeline/Config.ts"
export type { CacheConfig, Config, SkillsConfig } from "./pipeline/Config.ts"

export { build, type Build, type BuildOptions } from "./pipeline/build.ts"
export { check } from "./pipeline/check.ts"
export { clean } from "./pipeline/clean.ts"
export type { RunOptions } from "./pipeline/run.ts"
export * as builtin from "./pipeline/builtin/index.ts"

export { layer as projectLayer, type Services as ProjectServices } from "./pipeline/Project.ts"
export { scan, type Findings } from "./pipeline/workflows/scan.ts"
export { parse } from "./pipeline/workflows/parse.ts"
export { checkDuplicates, resolveNames } from "./pipeline/workflows/names.ts"
export { cleanTarget, copyTree, writeConfig } from "./pipeline/workflows/stage.ts"
export { publish } from "./pipeline/workflows/publish.ts"
export type { ChangeSet } from "./disk/Target.ts"
export type { Frontmatter, NamedSkill, ParsedSkill, Skill, SkillContents, SkillFile } from "./skills/Skill.ts"

export type { BuildEvent } from "./report/BuildEvent.ts"
export { BuildReport, CatalogEntry, GraphEntry, StepReport } from "./report/BuildReport.ts"
export { BuildFailed, type TypedBuildError } from "./report/Failure.ts"
export * from "./report/Errors.ts"
export type { Location } from "./report/Location.ts"
export { Warning, WarningTag } from "./report/Warning.ts"

import * as Effect from "effect/Effect"
import type * as FileSystem from "effect/FileSystem"
import type * as Path from "effect/Path"
import type * as Scope from "effect/Scope"
import * as Tree from "../disk/Tree.ts"
import type { Outcome } from "../graph/Task.ts"
import type { BuildReport, CatalogEntry } from "../report/BuildReport.ts"
import { type Failure, settle } from "../report/Failure.ts"
import { type NamedSkill, toCatalogEntry, toSkill } from "../skills/Skill.ts"
import * as builtin from "./builtin/index.ts"
import type { AnyConfig } from "./Config.ts"
import { Project } from "./Project.ts"
import { run } from "./run.ts"
import * as Settings from "./Settings.ts"
import type { Findings } from "./workflows/scan.ts"
import { folderOf } from "./workflows/skillContents.ts"

export interface ListedSkill extends CatalogEntry {
  /** From the root. */
  readonly file: string
  /** The bytes that are copied from its folder. */
  readonly size: number
}

export interface Listing {
  readonly report: BuildReport
  readonly skills: ReadonlyArray<ListedSkill>
}

/** The skills that a build would catalogue. It writes nothing, and runs no user's step. */
export const list = Effect.fnUntraced(function* (
  config: AnyConfig
): Effect.fn.Return<Listing, Failure, FileSystem.FileSystem | Path.Path | Scope.Scope> {
  const tasks = [builtin.scan, builtin.parse, builtin.resolveNames, builtin.checkDuplicates]
  const { report, results, services } = yield* run(config, yield* Settings.resolve(config, {}), tasks, {
    readOnly: true,
    producers: []
  })
  const passed = yield* settle(report())
  const { skills } = yield* (results.outcomes.get(builtin.resolveNames.name) as Outcome<Findings<NamedSkill>>).value
  const sources = yield* Effect.provideContext(
    Project.use((project) => project.sources),
    services
  )
  return {
    report: passed,
    skills: skills.map((skill) => ({
      ...toCatalogEntry(toSkill(skill)),
      file: skill.file,
      size: Tree.files(folderOf(sources, skill)).reduce((sum, [, { size }]) => sum + size, 0)
    }))
  }
}, Effect.scoped)

/** The built-in steps that read the project. */
import * as Effect from "effect/Effect"
import * as Digest from "../../disk/Digest.ts"
import * as Tree from "../../disk/Tree.ts"
import * as TreeDiff from "../../disk/TreeDiff.ts"
import { Workspace } from "../../disk/Workspace.ts"
import * as Freshness from "../../graph/Freshness.ts"
import * as Inputs from "../../graph/Inputs.ts"
import * as Task from "../../graph/Task.ts"
import type { Warning } from "../../report/Warning.ts"
import type { NamedSkill, ParsedSkill, Skill, SkillContents, SkillFile } from "../../skills/Skill.ts"
import { type Builtin, compute, findings, json } from "./task.ts"
import * as Layout from "../Layout.ts"
import { Project } from "../Project.ts"
import * as Sources from "../Sources.ts"
import * as Names from "../workflows/names.ts"
import * as Parse from "../workflows/parse.ts"
import * as Scan from "../workflows/scan.ts"
import * as Contents from "../workflows/skillContents.ts"

const digestsOf = (sources: ReadonlyArray<Sources.Source>): Freshness.Digests =>
  sources.flatMap(({ label, tree }) => (tree === undefined ? [] : [[`${label}/`, tree.digest] as const]))

const filesOf = (sources: ReadonlyArray<Sources.Source>): Inputs.Files =>
  sources.flatMap(({ label, tree }) => Tree.files(tree ?? Tree.empty, label))

const changesIn = (sources: ReadonlyArray<Sources.Source>): Array<string> =>
  sources.flatMap(({ before, label, tree }) => (before && tree ? TreeDiff.describe(before, tree, label) : []))

export const scan: Builtin<Scan.Findings<SkillFile>> = Task.make({
  name: "scan",
  needs: {},
  execute: Effect.fnUntraced(function* (context) {
    const project = yield* Project
    const sources = Sources.all(yield* project.sources)
    const { nested, dirsAreNamed } = project.settings.skills
    const settings = [
      nested,
      dirsAreNamed,
      sources.map(({ label }) => label),
      project.producers.flatMap(({ name, outputs }) => outputs.filter(Layout.isInApp).map((output) => [name, output]))
    ]
    const faults = sources.flatMap((source) => source.faults.map(({ message }) => message))
    return yield* compute(context, {
      facts: {
        setup: [
          ["the config", Digest.ofJson(settings)],
          ["what cannot be read", Digest.ofJson(faults)]
        ],
        inputs: digestsOf(sources)
      },
      codec: findings<SkillFile>(),
      keep: true,
      run: () => Scan.scan,
      explain: () => changesIn(sources)
    })
  })
})

const fileDigests = ({ skills }: Scan.Findings<SkillFile>): Freshness.Digests =>
  skills.map(({ digest, file }) => [file, digest])

export const parse: Builtin<Scan.Findings<ParsedSkill>> = Task.make({
  name: "parse",
  needs: { scanned: scan },
  execute: (context) =>
    compute(context, {
      codec: findings<ParsedSkill>(),
      keep: true,
      run: (earlier) =>
        Effect.flatMap(context.needs.scanned.value, (scanned) => Parse.parse(scanned, earlier?.().skills)),
      explain: (parsed, earlier) => Freshness.describe(fileDigests(earlier()), fileDigests(parsed))
    })
})

export const resolveNames: Builtin<Scan.Findings<NamedSkill>> = Task.make({
  name: "resolve-names",
  needs: { parsed: parse },
  execute: (context) =>
    compute(context, {
      codec: findings<NamedSkill>(),
      followsFacts: true,
      run: () => Effect.flatMap(context.needs.parsed.value, Names.resolveNames)
    })
})

export const checkDuplicates: Builtin<ReadonlyArray<Skill>> = Task.make({
  name: "check-duplicates",
  needs: { named: resolveNames },
  execute: (context) =>
    compute(context, {
      codec: json<ReadonlyArray<Skill>>(),
      run: () => Effect.flatMap(context.needs.named.value, Names.checkDuplicates)
    })
})

export const skillContents: Builtin<ReadonlyArray<SkillContents>> = Task.make({
  name: "skill-contents",
  needs: { named: resolveNames, checked: checkDuplicates },
  manual: true,
  execute: Effect.fnUntraced(function* (context) {
    const { settings, sources } = yield* Project
    const { skills } = yield* sources
    const holds = Sources.read(settings, scan.name).pipe(
      Effect.map((now) => Inputs.untouched(filesOf(skills), filesOf(now.skills))),
      Effect.provideService(Workspace, yield* Workspace)
    )
    const outcome = yield* compute(context, {
      facts: { inputs: digestsOf(skills) },
      codec: json<ReadonlyArray<SkillContents>>(),
      run: () => Effect.flatMap(context.needs.named.value, (named) => Contents.skillContents(named.skills))
    })
    return { ...outcome, holds }
  })
})

export const lint: Builtin<ReadonlyArray<Warning>> = Task.make({
  name: "lint-skills",
  needs: { named: resolveNames },
  manual: true,
  execute: Effect.fnUntraced(function* ({ needs, warn }) {
    const Lint = yield* Effect.promise(() => import("../workflows/lint.ts"))
    const warnings = yield* Lint.lint(yield* needs.named.value)
    for (const warning of warnings) warn(warning)
    return {
      status: "ran",
      reason: Task.because("it follows links to any file"),
      digest: () => Digest.ofJson(warnings),
      value: Effect.succeed(warnings)
    } as const
  })
})

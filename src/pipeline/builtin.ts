/** The built-in workflows as steps of the engine. */
import * as Effect from "effect/Effect"
import * as Digest from "../disk/Digest.ts"
import { join } from "../disk/paths.ts"
import { placed } from "../disk/Stage.ts"
import { type ChangeSet, Target } from "../disk/Target.ts"
import * as Tree from "../disk/Tree.ts"
import * as TreeDiff from "../disk/TreeDiff.ts"
import { Workspace } from "../disk/Workspace.ts"
import * as Freshness from "../graph/Freshness.ts"
import * as Inputs from "../graph/Inputs.ts"
import * as Task from "../graph/Task.ts"
import type { Warning } from "../report/Warning.ts"
import { some } from "../report/wording.ts"
import type { NamedSkill, ParsedSkill, Skill, SkillContents, SkillFile } from "../skills/Skill.ts"
import { compute, findings, json, stage } from "./builtinTask.ts"
import * as Landing from "./Landing.ts"
import * as Layout from "./Layout.ts"
import { Project, type Services } from "./Project.ts"
import * as Sources from "./Sources.ts"
import * as Names from "./workflows/names.ts"
import * as Parse from "./workflows/parse.ts"
import * as Publish from "./workflows/publish.ts"
import * as Scan from "./workflows/scan.ts"
import * as Contents from "./workflows/skillContents.ts"
import * as Stage from "./workflows/stage.ts"

type Builtin<A> = Task.Task<A, Services>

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
      run: (earlier) => Effect.flatMap(context.needs.scanned.value, (scanned) => Parse.parse(scanned, earlier?.skills)),
      explain: (parsed, earlier) => Freshness.describe(fileDigests(earlier), fileDigests(parsed))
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
    const Lint = yield* Effect.promise(() => import("./workflows/lint.ts"))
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

/** Only merged folders can shadow, so with one folder the skills need not even be decoded. */
const selectionOf = (named: Task.Outcome<Stage.Selection>) =>
  Project.use(({ settings }) => (settings.sources.skills.length > 1 ? named.value : Effect.succeed({ shadowed: [] })))

export const cleanTarget: Builtin<ChangeSet> = Task.make({
  name: "clean-target",
  needs: { named: resolveNames, checked: checkDuplicates },
  execute: Effect.fnUntraced(function* (context) {
    const changes = yield* Stage.cleanTarget(yield* selectionOf(context.needs.named))
    return yield* stage(context, {
      drift: () => Effect.succeed(changes.removals.map((path) => `${path} has no source`)),
      run: Effect.succeed({ changes })
    })
  })
})

export const copyTree: Builtin<ChangeSet> = Task.make({
  name: "copy-tree",
  needs: { named: resolveNames, cleaned: cleanTarget },
  execute: Effect.fnUntraced(function* (context) {
    const selection = yield* selectionOf(context.needs.named)
    return yield* stage(context, {
      drift: Effect.fnUntraced(function* () {
        const actual = yield* (yield* Target).tree
        return (yield* Stage.mountsOf(selection)).flatMap((mount) =>
          TreeDiff.missing(placed(mount), actual).map(
            ([path]) =>
              `${join(mount.owner, path.slice(mount.at.length + 1))} ${Tree.at(actual, path) ? "differs from its copy" : "has no copy"}`
          )
        )
      }),
      run: Effect.map(Stage.copyTree(selection), (changes) => ({ changes }))
    })
  })
})

export const writeConfig: Builtin<ChangeSet> = Task.make({
  name: "write-config",
  needs: { skills: checkDuplicates, copied: copyTree },
  execute: Effect.fnUntraced(function* (context) {
    const { settings, sources } = yield* Project
    const paths = Layout.generatedPaths((yield* sources).app).map((path) => join(Layout.appFolder, path))
    const actual = yield* (yield* Target).tree
    const wanted = Effect.flatMap(context.needs.skills.value, Stage.generatedMounts)
    return yield* stage(context, {
      facts: {
        setup: [["the config", Digest.ofJson([settings.app, paths])]],
        needs: [[checkDuplicates.name, context.needs.skills.digest()]]
      },
      drift: (memory) =>
        TreeDiff.pick(actual, paths).digest === memory.outputs
          ? Effect.succeed([])
          : Effect.map(wanted, (mounts) =>
              mounts.flatMap(({ tree }) => TreeDiff.missing(tree, actual).map(([path]) => `${path} lost or altered`))
            ),
      run: Effect.flatMap(wanted, (mounts) =>
        Effect.map(Stage.stageAll(mounts), (changes) => ({
          changes,
          outputs: TreeDiff.unionAll(mounts.map(placed)).digest
        }))
      )
    })
  })
})

/** A build adds the users' steps that come before it to its needs. */
export const publish: Builtin<Digest.Digest> = Task.make({
  name: "publish",
  needs: {
    named: resolveNames,
    skills: checkDuplicates,
    cleaned: cleanTarget,
    copied: copyTree,
    configured: writeConfig
  },
  execute: Effect.fnUntraced(function* (context) {
    const { cleaned, configured, copied, named, skills } = context.needs
    const { outDir } = yield* Workspace
    const selection = yield* selectionOf(named)
    const gates = Landing.gatesOf(context)
    // A step can take long enough for something to change the outDir, which makes what was staged the wrong changes.
    const isOutdated = gates.some(({ status }) => status === "ran") && (yield* (yield* Target).refresh)
    const staged = isOutdated
      ? [Stage.cleanTarget(selection), Stage.copyTree(selection), Effect.flatMap(skills.value, Stage.writeConfig)]
      : [cleaned.value, copied.value, configured.value]
    const changes = [...(yield* Effect.all(staged)), yield* Landing.stageWithApp(context, selection)]
    const digest = yield* Publish.publish(changes)
    // Steps that need publish see the whole outDir, and so depend on what the gates put beside the app too.
    const beside = gates.flatMap(({ outputs }) =>
      outputs?.tree ? [Tree.without(outputs.tree, [Layout.appFolder])] : []
    )

    const facts = { setup: [], inputs: [], needs: [] }
    const verdict = yield* Freshness.assess(context, facts)
    if (verdict._tag === "Stale") yield* Freshness.remember(context.name, { facts, digest: "", warnings: [] })
    const paths = changes.flatMap(({ removals, writes }) => [...writes.map(({ path }) => path), ...removals])
    const reason =
      paths.length > 0
        ? Task.because(some([...new Set(paths)].map((path) => `${path} changed`)))
        : verdict._tag === "Stale" && verdict.reason
    return {
      status: reason ? "ran" : "fresh",
      reason: reason || Freshness.unchanged,
      digest: Object.values<Task.Outcome>(context.needs).some((need) => need.pending)
        ? Digest.unique
        : () => Digest.of(digest + TreeDiff.unionAll(beside).digest),
      value: Effect.succeed(digest),
      outputs: { folder: outDir }
    } as const
  })
})

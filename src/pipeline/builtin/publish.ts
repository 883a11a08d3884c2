/** The built-in step that applies what was staged. */
import * as Effect from "effect/Effect"
import * as Digest from "../../disk/Digest.ts"
import { Target } from "../../disk/Target.ts"
import * as Tree from "../../disk/Tree.ts"
import * as TreeDiff from "../../disk/TreeDiff.ts"
import { Workspace } from "../../disk/Workspace.ts"
import * as Freshness from "../../graph/Freshness.ts"
import * as Task from "../../graph/Task.ts"
import { some } from "../../report/wording.ts"
import { type Builtin } from "./task.ts"
import * as Landing from "../Landing.ts"
import * as Layout from "../Layout.ts"
import * as Publish from "../workflows/publish.ts"
import * as Stage from "../workflows/stage.ts"
import { checkDuplicates, resolveNames } from "./reading.ts"
import { cleanTarget, copyTree, selectionOf, writeConfig } from "./staging.ts"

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

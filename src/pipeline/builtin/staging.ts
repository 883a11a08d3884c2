/** The built-in steps that stage changes to the outDir. */
import * as Effect from "effect/Effect"
import * as Digest from "../../disk/Digest.ts"
import { join } from "../../disk/paths.ts"
import { placed } from "../../disk/Stage.ts"
import { type ChangeSet, Target } from "../../disk/Target.ts"
import * as Tree from "../../disk/Tree.ts"
import * as TreeDiff from "../../disk/TreeDiff.ts"
import * as Task from "../../graph/Task.ts"
import { type Builtin, stage } from "./task.ts"
import * as Layout from "../Layout.ts"
import { Project } from "../Project.ts"
import * as Stage from "../workflows/stage.ts"
import type { Failure } from "../../report/Failure.ts"
import { checkDuplicates, resolveNames } from "./reading.ts"

/** Only merged folders can shadow, so with one folder the skills need not even be decoded. */
export const selectionOf = (named: Task.Outcome<Stage.Selection>): Effect.Effect<Stage.Selection, Failure, Project> =>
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

/**
 * Measures the library within one process. Its arguments are a project's root and the name of a layer. It asks its parent
 * for a turn before each build, and sends the figures last.
 */
import { once } from "node:events"
import * as fs from "node:fs"
import { monitorEventLoopDelay } from "node:perf_hooks"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { build, defineStep } from "bxagents"
import * as Memory from "bxagents/memory"
import { layer as tuned } from "bxagents/node"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { type Case, median } from "./measure.ts"
import { filesIn, scratch } from "./project.ts"

export type LayerName = "`bxagents/node`" | "`NodeServices`" | "memory"

/** In milliseconds. Only our own layer has the last three. */
export type Figures = Readonly<Record<Case, number> & Partial<Record<"stall" | "wide" | "chain", number>>>

const [root, layerName] = process.argv.slice(2) as [string, LayerName]
const rounds = 5

const timed = Effect.fnUntraced(function* <E, R>(effect: Effect.Effect<unknown, E, R>) {
  process.send!("ready")
  yield* Effect.promise(() => once(process, "message"))
  const start = performance.now()
  yield* effect
  return performance.now() - start
})

const medianOf = <E, R>(round: (index: number) => Effect.Effect<number, E, R>) =>
  Effect.map(
    Effect.forEach(
      Array.from({ length: rounds }, (_, index) => index),
      round
    ),
    median
  )

const builds = Effect.gen(function* () {
  const disk = yield* FileSystem.FileSystem
  const config = (index: number) => ({ root, outDir: `${scratch}/out-${index}` })
  const edit = disk.writeFileString(`${root}/skills/skill-0/SKILL.md`, "More.\n", { flag: "a" })
  return {
    cold: yield* medianOf((index) => timed(build(config(index)))),
    "no-op": yield* medianOf(() => timed(build(config(0)))),
    "one edit": yield* medianOf(() => Effect.andThen(edit, timed(build(config(0)))))
  }
})

const msPerStep = (chained: boolean) => {
  const count = 1000
  const steps = Array.from({ length: count }, (_, index) =>
    defineStep({
      name: `step-${index}`,
      needs: chained && index > 0 ? { last: `step-${index - 1}` } : {},
      run: () => index
    })
  )
  const empty = fs.mkdtempSync(`${scratch}/empty-`)
  return Effect.map(
    medianOf(() => timed(build({ root: empty, steps }))),
    (ms) => ms / count
  )
}

const onOwnLayer = Effect.gen(function* () {
  const delay = monitorEventLoopDelay({ resolution: 1 })
  delay.enable()
  const figures = yield* builds
  delay.disable()
  return { ...figures, stall: delay.max / 1e6, wide: yield* msPerStep(false), chain: yield* msPerStep(true) }
})

const programs: Readonly<Record<LayerName, () => Effect.Effect<Figures, unknown>>> = {
  "`bxagents/node`": () => Effect.provide(onOwnLayer, tuned),
  "`NodeServices`": () => Effect.provide(builds, NodeServices.layer),
  memory: () => Effect.provide(builds, Memory.layerWith(filesIn(`${root}/skills`, `${root}/skills`)))
}
process.send!(await Effect.runPromise(programs[layerName]()), () => process.disconnect!())

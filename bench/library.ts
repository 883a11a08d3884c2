/** Measures the library within one process, and prints the figures as JSON. Its argument is a project's root. */
import * as fs from "node:fs"
import { monitorEventLoopDelay } from "node:perf_hooks"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { build, defineStep } from "bxagents"
import * as Memory from "bxagents/memory"
import { layer as tuned } from "bxagents/node"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import { median } from "./measure.ts"
import { filesIn, scratch } from "./project.ts"

export interface Figures {
  readonly layers: Readonly<
    Record<"tuned" | "plain" | "memory", Readonly<Record<"cold" | "no-op" | "one edit", number>>>
  >
  readonly longestStall: number
  readonly msPerStep: Readonly<Record<"wide" | "chain", number>>
}

const root = process.argv[2]!
const rounds = 5

const timed = <E, R>(effect: Effect.Effect<unknown, E, R>) =>
  Effect.suspend(() => {
    const start = performance.now()
    return Effect.map(effect, () => performance.now() - start)
  })

const medianOf = <E, R>(round: (index: number) => Effect.Effect<number, E, R>) =>
  Effect.map(
    Effect.forEach(
      Array.from({ length: rounds }, (_, index) => index),
      round
    ),
    median
  )

const builds = Effect.fnUntraced(function* (name: string) {
  const disk = yield* FileSystem.FileSystem
  const config = (index: number) => ({ root, outDir: `${scratch}/${name}-${index}` })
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

const delay = monitorEventLoopDelay({ resolution: 1 })
delay.enable()
const onTuned = await Effect.runPromise(Effect.provide(builds("tuned"), tuned))
delay.disable()

const figures: Figures = {
  longestStall: delay.max / 1e6,
  msPerStep: await Effect.runPromise(
    Effect.provide(Effect.all({ wide: msPerStep(false), chain: msPerStep(true) }), tuned)
  ),
  layers: {
    tuned: onTuned,
    plain: await Effect.runPromise(Effect.provide(builds("plain"), NodeServices.layer)),
    memory: await Effect.runPromise(
      Effect.provide(builds("memory"), Memory.layerWith(filesIn(`${root}/skills`, `${root}/skills`)))
    )
  }
}
console.log(JSON.stringify(figures))

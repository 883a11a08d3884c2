/** The targets that set bxagents against itself or against a fixed budget. */
import { threeSteps } from "./configs.ts"
import type { Figures, LayerName } from "./library.ts"
import { cases, kinds, libraryFigures, peakMegabytes, race } from "./measure.ts"
import { skills } from "./project.ts"
import { goal, printTable, times } from "./table.ts"
import { bxagents, withCommand } from "./tools.ts"

export const config = (): void => {
  const [bare, configured] = race([bxagents(skills(20)), bxagents({ ...skills(20), ...threeSteps })], "no-op", 21)
  const added = configured! - bare!
  printTable(
    "A config with Effect and three cached steps",
    ["ms", "without", "with", "added", "target"],
    [["no-op", bare!, configured!, added, goal("40 ms", added <= 40)]]
  )
}

export const scale = (): void => {
  const tools = [bxagents(skills(1000)), bxagents(skills(10_000))] as const
  const rows = kinds.map((kind) => {
    const [few, many] = race(tools, kind, 3, 1)
    cases[kind](tools[1])
    const megabytes = peakMegabytes(tools[1])
    return [
      kind,
      few!,
      `${Math.round(many!)} (${times(many! / few!)})`,
      megabytes,
      goal("12x, 300 MB", many! <= 12 * few! && megabytes < 300)
    ]
  })
  printTable("10,000 skills", ["ms", "1,000", "10,000", "peak MB", "target"], rows)
}

export const commands = (): void => {
  const [large, small] = [bxagents(skills(1000)), bxagents(skills(20))]
  const [cold, check, list] = race([large, withCommand(large, "check"), withCommand(large, "list")], "cold", 7)
  const [idle, help, flagged] = race(
    [small, withCommand(small, "--help"), withCommand(small, "build", "--json")],
    "no-op",
    21
  )
  printTable(
    "Other commands",
    ["command", "ms", "target"],
    [
      ["`check`, 1,000 skills, never built", check!, goal(`a cold build's ${Math.round(cold!)}`, check! <= cold!)],
      ["`list`, 1,000 skills, never built", list!, goal(`a cold build's ${Math.round(cold!)}`, list! <= cold!)],
      ["`--help`", help!, goal(`a small no-op's ${Math.round(idle!)}`, help! <= idle!)],
      ["a small no-op with a flag, `--json`", flagged!, ""]
    ]
  )
}

export const library = async (): Promise<void> => {
  const tool = bxagents(skills(1000))
  const on = async (layer: LayerName) => (await libraryFigures([tool], layer))[0]!
  const layers = { tuned: await on("`bxagents/node`"), plain: await on("`NodeServices`"), memory: await on("memory") }
  const { chain, stall, wide } = layers.tuned as Required<Figures>
  const rows = kinds.map((kind) => {
    const [process] = race([tool], kind, 5)
    return [
      kind,
      process!,
      layers.tuned[kind],
      layers.plain[kind],
      layers.memory[kind],
      goal("`NodeServices` 2x", layers.plain[kind] <= 2 * layers.tuned[kind])
    ]
  })
  printTable(
    "The library, 1,000 skills",
    ["ms", "command line", "`bxagents/node`", "`NodeServices`", "memory", "target"],
    rows
  )
  printTable(
    "The engine",
    ["what", "ms", "target"],
    [
      ["longest stall of the event loop in those builds", stall, goal("50 ms", stall <= 50)],
      ...Object.entries({ wide, chain }).map(([shape, ms]) => [
        `a step among 1,000, ${shape}`,
        ms.toFixed(3),
        goal("0.2 ms", ms < 0.2)
      ])
    ]
  )
}

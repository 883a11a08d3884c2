/** This checkout beside another one, such as the last release, on all that needs no rival. */
import { threeSteps } from "./configs.ts"
import type { Figures, LayerName } from "./library.ts"
import { cases, kinds, laps, libraryFigures, median, peakMegabytes } from "./measure.ts"
import { checkout, type Files, filesIn, hugeFiles, skills } from "./project.ts"
import { goal, printTable, type Row, times } from "./table.ts"
import { bxagents, withCommand } from "./tools.ts"
import { editDelays } from "./watch.ts"

const mostSlowdown = 1.1

/** The machine's speed drifts, so each figure is set against the other checkout's of the same round. */
const row = (what: string, [own, other]: ReadonlyArray<ReadonlyArray<number>>): Row => {
  const ratio = median(own!.map((figure, round) => figure / other![round]!))
  return [
    what,
    ...[own!, other!].map(median).map((figure) => (figure < 1 ? figure.toFixed(3) : figure)),
    times(ratio),
    goal(times(mostSlowdown), ratio <= mostSlowdown)
  ]
}

const print = (title: string, rows: ReadonlyArray<Row>) =>
  printTable(title, ["case", "this checkout", "the other", "takes", "target"], rows)

/** `other` must be installed and built. */
export const partsAgainst = (
  other: string,
  collection: string | undefined
): Readonly<Record<string, () => void | Promise<void>>> => {
  const both = (files: Files) => [checkout, other].map((built) => bxagents(files, built))

  const builds = (title: string, files: Files, rounds: number) => {
    const tools = both(files)
    print(
      title,
      kinds.map((kind) => row(kind, laps(tools, kind, rounds)))
    )
  }

  const scale = () => {
    const tools = both(skills(10_000))
    const rows = kinds.flatMap((kind) => [
      row(kind, laps(tools, kind, kind === "cold" ? 5 : 21, 1)),
      row(
        `${kind}, peak MB`,
        tools.map((tool) => [1, 2, 3].map(() => (cases[kind](tool), peakMegabytes(tool))))
      )
    ])
    print("10,000 skills", rows)
  }

  const commands = () => {
    const [large, small] = [both(skills(1000)), both(skills(20))]
    const running = (tools: typeof large, ...args: Array<string>) => tools.map((tool) => withCommand(tool, ...args))
    print("Other commands", [
      row("`check`, 1,000 skills, never built", laps(running(large, "check"), "cold", 31)),
      row("`list`, 1,000 skills, never built", laps(running(large, "list"), "cold", 31)),
      row("`--help`", laps(running(small, "--help"), "no-op", 61)),
      row("a small no-op with `--json`", laps(running(small, "build", "--json"), "no-op", 61))
    ])
  }

  const library = async (layer: LayerName, runs: number) => {
    const tools = both(skills(1000))
    const all: Array<Array<Figures>> = []
    for (let run = 0; run < runs; run++) all.push(await libraryFigures(tools, layer))
    const rows = (Object.keys(all[0]![0]!) as Array<keyof Figures>).map((key) =>
      row(
        key,
        tools.map((_, at) => all.map((figures) => figures[at]![key]!))
      )
    )
    print(`The library on ${layer}, 1,000 skills`, rows)
  }

  return {
    large: () => builds("1,000 skills", skills(1000), 41),
    small: () => builds("20 skills", skills(20), 101),
    config: () =>
      print("Effect and three cached steps", [row("no-op", laps(both({ ...skills(20), ...threeSteps }), "no-op", 61))]),
    commands,
    library: () => library("`bxagents/node`", 21),
    layers: () => library("`NodeServices`", 1).then(() => library("memory", 9)),
    watch: async () => print("`watch`", [row("from an edit to the report", await editDelays(both(skills(1000)), 31))]),
    scale,
    ...(collection !== undefined && {
      collection: () => builds("A real collection", filesIn(collection, "skills"), 31)
    }),
    huge: () => builds("Four files of 100 MB", hugeFiles(4, 100), 15)
  }
}

/** bxagents beside the task runners, the plain script and rsync. */
import { type Case, kinds, race } from "./measure.ts"
import { type Files, filesIn, hugeFiles, skills } from "./project.ts"
import { goal, printTable, type Row, times } from "./table.ts"
import { bxagents, nx, plain, rsync, turbo, wireit } from "./tools.ts"

/** How many times faster than each tool bxagents should be. */
type Targets = Partial<Record<Case, Readonly<Record<string, number>>>>

const compare = (
  title: string,
  files: Files,
  rivals: ReadonlyArray<typeof turbo>,
  rounds: number,
  targets: Targets = {}
) => {
  const tools = [bxagents, ...rivals].map((setUp) => setUp(files))
  const rows = kinds.map((kind): Row => {
    const medians = race(tools, kind, rounds)
    const ratio = (name: string) => medians[tools.findIndex((tool) => tool.name === name)]! / medians[0]!
    const goals = Object.entries(targets[kind] ?? {}).map(([name, least]) =>
      goal(`${least}x ${name}`, ratio(name) >= least)
    )
    return [
      kind,
      medians[0]!,
      ...tools.slice(1).map(({ name }, index) => `${Math.round(medians[index + 1]!)} (${times(ratio(name))})`),
      goals.join("; ")
    ]
  })
  printTable(title, ["ms", ...tools.map(({ name }) => name), "target"], rows)
}

const all = [turbo, nx, wireit, plain, rsync]

export const large = (): void =>
  compare("1,000 skills", skills(1000), all, 7, {
    "no-op": { turbo: 2.5 },
    "one edit": { turbo: 10, plain: 8 },
    cold: { turbo: 2.5, plain: 1.3 }
  })

export const small = (): void =>
  compare("20 skills", skills(20), all, 21, { "no-op": { turbo: 1.1 }, "one edit": { turbo: 3, plain: 1.3 } })

export const huge = (): void => compare("Four files of 100 MB", hugeFiles(4, 100), [turbo, plain, rsync], 3)

export const collection = (folder: string): void =>
  compare("A real collection", filesIn(folder, "skills"), [turbo, plain, rsync], 7)

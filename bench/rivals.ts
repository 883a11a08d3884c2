/** bxagents beside the task runners, the skills copiers, the plain script and rsync. */
import { type Case, kinds, race } from "./measure.ts"
import { type Files, filesIn, hugeFiles, skills } from "./project.ts"
import { goal, printTable, type Row, times } from "./table.ts"
import { bxagents, configured, nx, plain, rsync, ruler, rulesync, turbo, wireit } from "./tools.ts"

/** How many times faster than each tool bxagents should be. */
type Targets = Partial<Record<Case, Readonly<Record<string, number>>>>

const compare = (
  title: string,
  files: Files,
  rivals: ReadonlyArray<typeof turbo>,
  rounds: number,
  targets: Targets = {},
  own = bxagents
) => {
  const tools = [own, ...rivals].map((setUp) => setUp(files))
  const rows = kinds.map((kind): Row => {
    const medians = race(tools, kind, rounds, rounds > 3 ? 2 : 1)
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
  compare("1,000 skills", skills(1000), all, 5, {
    "no-op": { turbo: 2 },
    "one edit": { turbo: 10 },
    cold: { turbo: 1.5 }
  })

export const small = (): void =>
  compare("20 skills", skills(20), all, 15, { "no-op": { turbo: 1 }, "one edit": { turbo: 3 } })

export const copiers = (): void =>
  compare(
    "`agentFolders` for one folder and no app, 1,000 skills",
    skills(1000),
    [ruler, rulesync],
    3,
    { "no-op": { ruler: 10, rulesync: 25 }, "one edit": { ruler: 8, rulesync: 25 }, cold: { ruler: 1.5, rulesync: 5 } },
    (files) => ({
      ...configured(
        files,
        '{ app: false, steps: [agentFolders({ dirs: [".claude/skills"] })] }',
        'import { agentFolders } from "bxagents/targets"'
      ),
      copy: ".claude/skills"
    })
  )

export const huge = (): void => compare("Four files of 100 MB", hugeFiles(4, 100), [turbo, plain, rsync], 3)

export const collection = (folder: string): void =>
  compare("A real collection", filesIn(folder, "skills"), [turbo, plain, rsync], 7)

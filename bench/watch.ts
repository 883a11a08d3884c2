/** `watch`: how soon a change is built, and what it costs to keep going. */
import { execFileSync, spawn } from "node:child_process"
import * as fs from "node:fs"
import * as path from "node:path"
import { createInterface } from "node:readline"
import { setTimeout } from "node:timers/promises"
import { allTargets, trivial } from "./configs.ts"
import { environment, median } from "./measure.ts"
import { edit, skills, verify } from "./project.ts"
import { goal, printTable, type Row, times } from "./table.ts"
import { bxagents, type Tool, withCommand } from "./tools.ts"

const start = async (tool: Tool) => {
  const child = spawn(process.execPath, withCommand(tool, "watch", "--json").command.slice(1), {
    cwd: tool.root,
    env: environment,
    stdio: ["ignore", "pipe", "ignore"]
  })
  const reports = createInterface(child.stdout)[Symbol.asyncIterator]()
  await reports.next()
  return {
    /** The time from a change to the report of a build, after which `isDone` holds. */
    timed: async (change: () => unknown, isDone = () => true) => {
      change()
      const since = performance.now()
      do await reports.next()
      while (!isDone())
      return performance.now() - since
    },
    megabytes: () => Number(execFileSync("ps", ["-o", "rss=", String(child.pid)])) / 1024,
    stop: () => child.kill()
  }
}

/** For each tool, the time from an edit to the report in each round. They take turns. */
export const editDelays = async (tools: ReadonlyArray<Tool>, rounds: number): Promise<Array<Array<number>>> => {
  const watches = await Promise.all(
    tools.map(async (tool) => ({ ...(await start(tool)), tool, delays: Array<number>() }))
  )
  for (let round = 0; round < rounds; round++) {
    for (const { delays, timed, tool } of watches) {
      await setTimeout(400)
      delays.push(await timed(() => edit(tool)))
    }
  }
  for (const { stop } of watches) stop()
  tools.forEach(verify)
  return watches.map(({ delays }) => delays)
}

const oneEdit = async (what: string, tool: Tool, most: number): Promise<Row> => {
  const [ms] = (await editDelays([tool], 11)).map(median)
  return [`from an edit to the report, ${what}`, `${Math.round(ms!)} ms`, goal(`${most} ms`, ms! <= most)]
}

const deleting = async (count: number) => {
  const tool = bxagents(skills(count))
  const { stop, timed } = await start(tool)
  const ms = await timed(
    () => fs.rmSync(path.join(tool.root, "skills"), { recursive: true }),
    () => !fs.existsSync(path.join(tool.root, ".build/app/skills"))
  )
  stop()
  return ms
}

const reloading = async (): Promise<Row> => {
  const tool = trivial(skills(20))
  const { megabytes, stop, timed } = await start(tool)
  const file = path.join(tool.root, "bxagents.config.ts")
  const text = fs.readFileSync(file, "utf8")
  const sizes: Array<number> = []
  for (let round = 0; round < 500; round++) {
    fs.writeFileSync(`${file}.new`, text.replace("() => 1", `() => ${round + 2}`))
    await timed(() => fs.renameSync(`${file}.new`, file))
    sizes.push(megabytes())
  }
  stop()
  // The collector first widens the heap and then lets it swing, so late lows are compared.
  const growth = Math.min(...sizes.slice(400)) - Math.min(...sizes.slice(200, 300))
  return ["memory gained over 200 reloads of the config", `${Math.round(growth)} MB`, goal("10 MB", growth <= 10)]
}

export const watch = async (): Promise<void> => {
  const edits = [
    await oneEdit("1,000 skills", bxagents(skills(1000)), 100),
    await oneEdit("with all four targets", allTargets(skills(1000)), 150)
  ]
  const [few, many] = [await deleting(500), await deleting(2000)]
  const deletions = [
    "after 6,000 folders are deleted, against 1,500",
    `${Math.round(many)} ms (${times(many / few)})`,
    goal("5x", many <= 5 * few)
  ]
  printTable("`watch`", ["case", "figure", "target"], [...edits, deletions, await reloading()])
}

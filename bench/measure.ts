/** Times whole processes in turn, so that a slow moment of the machine falls on all of them alike. */
import { type ChildProcess, execFileSync, fork, spawnSync } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import * as path from "node:path"
import type { Figures, LayerName } from "./library.ts"
import { checkout, edit, scratch, verify } from "./project.ts"
import type { Tool } from "./tools.ts"

// It adds 30 ms to each start of Node.
const { NODE_EXTRA_CA_CERTS: _, ...inherited } = process.env

/** `node` on the PATH is this very Node, also for the scripts that the task runners start. */
export const environment: NodeJS.ProcessEnv = {
  ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !name.startsWith("npm_"))),
  HOME: fs.mkdtempSync(path.join(scratch, "home-")),
  DO_NOT_TRACK: "1",
  PATH: `${path.dirname(process.execPath)}${path.delimiter}${process.env["PATH"]}`
}

export const median = (values: ReadonlyArray<number>): number => values.toSorted((a, b) => a - b)[values.length >> 1]!

export const run = ({
  command: [program, ...args],
  env,
  name,
  root
}: Tool): { ms: number; stdout: string; stderr: string } => {
  const start = performance.now()
  const { error, status, stderr, stdout } = spawnSync(program!, args, {
    cwd: root,
    env: { ...environment, ...env },
    encoding: "utf8",
    maxBuffer: 2 ** 28
  })
  if (status !== 0) throw new Error(`${name} failed: ${error?.message ?? stdout + stderr}`)
  return { ms: performance.now() - start, stdout, stderr }
}

/** Moves things aside. On ext4, creating files is several times slower for half a minute after many were deleted. */
const discard = ({ root }: Tool) => {
  for (const name of [".build", ".turbo", ".nx", ".wireit", ".claude", ".agents", "bxagents.outputs"]) {
    if (fs.existsSync(path.join(root, name)))
      fs.renameSync(path.join(root, name), path.join(fs.mkdtempSync(path.join(scratch, "old-")), name))
  }
}

/** What is done to a project before each timed run. */
export const cases = { "no-op": () => {}, "one edit": edit, cold: discard } satisfies Record<
  string,
  (tool: Tool) => unknown
>

export type Case = keyof typeof cases

export const kinds = Object.keys(cases) as ReadonlyArray<Case>

/** Each tool's milliseconds in each round, after some untimed ones. Then the output is checked. */
export const laps = (tools: ReadonlyArray<Tool>, kind: Case, rounds: number, untimed = 3): Array<Array<number>> => {
  const times = tools.map((): Array<number> => [])
  for (let round = -untimed; round < rounds; round++) {
    tools.forEach((tool, index) => {
      cases[kind](tool)
      // No tool pays for writing back what another one wrote.
      execFileSync("sync")
      const { ms } = run(tool)
      if (round >= 0) times[index]!.push(ms)
      if (round === rounds - 1) verify(tool)
    })
  }
  return times
}

/** The median of each tool's `laps`. */
export const race = (...args: Parameters<typeof laps>): Array<number> => laps(...args).map(median)

export const compiled = (name: string): string => path.join(checkout, "dist/bench", name)

/** Node with these arguments, in that tool's project. */
export const withArgs = (tool: Tool, ...args: Array<string>): Tool => ({
  ...tool,
  command: [process.execPath, ...args],
  copy: false
})

export const peakMegabytes = (tool: Tool): number =>
  Number(
    run(withArgs(tool, "--require", compiled("peak.cjs"), ...tool.command.slice(1)))
      .stderr.split("\n")
      .at(-1)
  ) / 1024

/** Each tool's figures for the library, whose builds take turns. */
export const libraryFigures = async (tools: ReadonlyArray<Tool>, layer: LayerName): Promise<Array<Figures>> => {
  execFileSync("sync")
  const children = tools.map(({ root }) => {
    // From within the project, the program imports the bxagents that is linked there.
    fs.copyFileSync(compiled("library.js"), path.join(root, "library.js"))
    const child = fork("library.js", [root, layer], { cwd: root, env: environment })
    return child.on("exit", (code) => code === 0 || process.exit(1))
  })
  const hear = async (child: ChildProcess): Promise<Figures | "ready"> => (await once(child, "message"))[0]
  const messages = await Promise.all(children.map(hear))
  while (messages.includes("ready")) {
    for (const [at, child] of children.entries()) {
      child.send("go")
      messages[at] = await hear(child)
    }
  }
  await Promise.all(children.map((child) => child.exitCode ?? once(child, "exit")))
  return messages as Array<Figures>
}

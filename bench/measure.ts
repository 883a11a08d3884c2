/** Times whole processes in turn, so that a slow moment of the machine falls on all of them alike. */
import { execFileSync, spawnSync } from "node:child_process"
import * as fs from "node:fs"
import * as path from "node:path"
import { edit, scratch, verify } from "./project.ts"
import type { Tool } from "./tools.ts"

// It adds 30 ms to each start of Node.
const { NODE_EXTRA_CA_CERTS: _, ...inherited } = process.env

/** `node` on the PATH is this very Node, also for the scripts that the task runners start. */
export const environment: NodeJS.ProcessEnv = {
  ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !name.startsWith("npm_"))),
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
const discard = (root: string) => {
  for (const name of [".build", ".turbo", ".nx", ".wireit"]) {
    if (fs.existsSync(path.join(root, name)))
      fs.renameSync(path.join(root, name), path.join(fs.mkdtempSync(path.join(scratch, "old-")), name))
  }
}

/** What is done to a project before each timed run. */
export const cases = { "no-op": () => {}, "one edit": edit, cold: discard } satisfies Record<
  string,
  (root: string) => unknown
>

export type Case = keyof typeof cases

export const kinds = Object.keys(cases) as ReadonlyArray<Case>

/** The median milliseconds of each tool, after two untimed rounds. The output is checked unless the tool `onlyReads`. */
export const race = (
  tools: ReadonlyArray<Tool & { readonly onlyReads?: boolean }>,
  kind: Case,
  rounds: number
): Array<number> => {
  const times = tools.map((): Array<number> => [])
  for (let round = -2; round < rounds; round++) {
    tools.forEach((tool, index) => {
      cases[kind](tool.root)
      // No tool pays for writing back what another one wrote.
      execFileSync("sync")
      const { ms } = run(tool)
      if (round >= 0) times[index]!.push(ms)
      if (round === rounds - 1 && tool.onlyReads !== true) verify(tool.root)
    })
  }
  return times.map(median)
}

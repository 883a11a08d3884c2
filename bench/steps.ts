/** What users' steps cost. */
import { execFile } from "node:child_process"
import { hash } from "node:crypto"
import { once } from "node:events"
import * as fs from "node:fs"
import * as http from "node:http"
import type { AddressInfo } from "node:net"
import * as path from "node:path"
import { buffer } from "node:stream/consumers"
import { setTimeout } from "node:timers/promises"
import { promisify } from "node:util"
import { allTargets, forEachSkill, transforming, trivial, trivialStep } from "./configs.ts"
import { type Case, cases, environment, kinds, median, peakMegabytes, race, run, withArgs } from "./measure.ts"
import { skills } from "./project.ts"
import { goal, printTable, type Row, times } from "./table.ts"
import { configured, type Tool } from "./tools.ts"

const head = ["case", "ms", "against", "ratio", "target"]

const ratioRow = (what: string, ms: number, against: number, most: number): Row => [
  what,
  ms,
  against,
  times(ms / against),
  goal(`${most}x`, ms <= most * against)
]

export const steps = (): void => {
  const files = skills(1000)
  const tools = [trivial(files), transforming(files), forEachSkill(files)]
  const limits: Record<Case, readonly [number, number]> = {
    "no-op": [1.2, 1.4],
    "one edit": [1.3, 1.5],
    cold: [1.5, 3]
  }
  const rows = kinds.flatMap((kind) => {
    const [base, transform, each] = race(tools, kind, kind === "cold" ? 5 : 9)
    return [
      ratioRow(`a transform of every SKILL.md, ${kind}`, transform!, base!, limits[kind][0]),
      ratioRow(`a file for every skill, ${kind}`, each!, base!, limits[kind][1])
    ]
  })

  const installed = configured(
    {
      ...files,
      "node_modules/steps/package.json":
        '{ "name": "steps", "version": "1.0.0", "type": "module", "peerDependencies": { "bxagents": "*" } }',
      "node_modules/steps/index.js": `import { defineStep } from "bxagents"\nexport const step = ${trivialStep}\n`
    },
    "{ steps: [step] }",
    'import { step } from "steps"'
  )
  const [inline, packaged] = race([tools[0]!, installed], "no-op", 9)
  printTable("Steps on 1,000 skills, against one trivial step", head, [
    ...rows,
    ratioRow("that step from an installed package, no-op", packaged!, inline!, 1.2)
  ])
}

export const targets = (): void => {
  const tool = allTargets(skills(1000))
  const [idle, edited, cold] = kinds.map(
    (kind) => race([tool], kind, kind === "cold" ? 1 : 7, kind === "cold" ? 0 : 2)[0]!
  )
  printTable("All four targets, 1,000 skills", head, [
    ratioRow("one edit, against a no-op", edited!, idle!, 1.5),
    ["cold", cold!, "", "", ""]
  ])
}

/** One SKILL.md each, so that the items are what is measured. */
const bareSkills = (count: number) =>
  Object.fromEntries(Object.entries(skills(count)).filter(([file]) => file.endsWith("SKILL.md")))

export const items = (): void => {
  const [few, many] = [forEachSkill(bareSkills(1000)), forEachSkill(bareSkills(10_000))]
  const rows = kinds.map((kind) => {
    const [small, large] = race([few, many], kind, kind === "cold" ? 1 : 3, 1)
    cases[kind](many)
    const megabytes = peakMegabytes(many)
    return [
      kind,
      large!,
      small!,
      times(large! / small!),
      `${Math.round(megabytes)} MB; ${goal("12x, 400 MB", large! <= 12 * small! && megabytes < 400)}`
    ]
  })
  printTable("10,000 items, against 1,000", head, rows)
}

const loose = (): Row => {
  const files = Object.fromEntries(
    Array.from({ length: 20_000 }, (_, index) => [
      `src/part-${index % 200}/file-${index}.ts`,
      `export const n = ${index}\n`
    ])
  )
  const withCommand = (exact: boolean) =>
    configured(
      { ...skills(20), ...files },
      `{ steps: [defineStep({ name: "x", inputs: [], exact: ${exact}, command: "true" })] }`
    )
  const tools = [withCommand(true), withCommand(false)] as const
  const [exact, assuming] = race(tools, "no-op", 11)
  const stamping = `const fs = require("node:fs"), start = performance.now()
    for (let index = 0; index < 20000; index++) fs.lstatSync(process.cwd() + "/src/part-" + (index % 200) + "/file-" + index + ".ts")
    console.log(performance.now() - start)`
  const stamps = median(Array.from({ length: 11 }, () => Number(run(withArgs(tools[1], "-e", stamping)).stdout)))
  return ratioRow("what 20,000 loose files add to a no-op, against a stamp for each", assuming! - exact!, stamps, 1)
}

const fullCache = (): Row => {
  const tools = [0, 10_000].map((count) => {
    const entries = Object.fromEntries(
      Array.from({ length: count }, (_, index) => [`.cache/${hash("sha256", String(index))}.bxagents`, "An old entry."])
    )
    return forEachSkill({ ...skills(1000), ...entries }, 'cache: { dir: ".cache" },')
  })
  const [empty, full] = race(tools, "one edit", 7)
  return ratioRow("one edit with 10,000 entries in the cache, against none", full!, empty!, 1.2)
}

const remote = async (): Promise<Row> => {
  const entries = new Map<string | undefined, Buffer>()
  const server = http.createServer(async (request, response) => {
    const [body] = await Promise.all([buffer(request), setTimeout(50)])
    if (request.method === "PUT") entries.set(request.url, body)
    response
      .writeHead(entries.has(request.url) ? 200 : 404)
      .end(request.method === "GET" ? entries.get(request.url) : "")
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  const env = { ...environment, BXAGENTS_CACHE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}` }
  const build = async ({ command: [program, ...args], root }: Tool) => {
    const start = performance.now()
    const { stdout } = await promisify(execFile)(program!, [...args, "--json"], { cwd: root, env })
    return { ms: performance.now() - start, stdout }
  }
  const [first, clone] = [forEachSkill(skills(1000)), forEachSkill(skills(1000))]
  await build(first)
  const { ms, stdout } = await build(clone)
  server.close()
  if (!stdout.includes('"restored":1000') || fs.readdirSync(path.join(clone.root, ".build/sizes")).length !== 1000)
    throw new Error("Not all items were restored.")
  return ["a fresh clone that restores 1,000 items from a server 50 ms away", ms, "", "", goal("5 s", ms < 5000)]
}

export const caches = async (): Promise<void> =>
  printTable("Caches and loose files", head, [fullCache(), await remote(), loose()])

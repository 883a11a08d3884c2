/** What only real processes show: commands, signals, the lock and special files. */
import * as fs from "node:fs"
import { expect, it } from "vitest"
import { bin, configOf, Project } from "../support/Cli.ts"
import { skill } from "../support/Sandbox.ts"

const withCommand = (command, more = "") =>
  new Project({
    "skills/a/SKILL.md": skill("a"),
    ...configOf(`{ steps: [defineStep({ name: "x", ${more} command: ${JSON.stringify(command)} })] }`)
  })

const isAlive = (pid) => {
  try {
    return process.kill(pid, 0) && !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"))
  } catch {
    return false
  }
}

/** Holds the build until the file `hold` is removed. */
const holding = 'echo $$ > "pid"; while [ -e hold ]; do sleep 0.02; done'

it("a command sees its own variables and what changed, and its secrets stay out of the report", () => {
  const project = withCommand(
    'echo "$KEY,$HIDDEN"; cat "$BXAGENTS_CHANGED"; exit 3',
    'env: ["KEY"], inputs: ["skills"],'
  )
  expect(project.json(["build"], { KEY: "very-secret", HIDDEN: "x" }).errors).toMatchObject([
    { cause: { _tag: "CommandFailed", exitCode: 3, output: ["$KEY,", "skills/a/SKILL.md"] } }
  ])
})

it.each(["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])(
  "%s ends a command's children, even stubborn ones, and publishes nothing",
  async (signal) => {
    const project = withCommand(`sh -c 'trap "" TERM; ${holding}'; true`).write({ hold: "" })
    const build = project.start(["build"])
    await expect.poll(() => project.read("pid")).toMatch(/\n/)
    build.child.kill(signal)
    expect(await build.exit).toBe(130)
    await expect.poll(() => isAlive(Number(project.read("pid")))).toBe(false)
    expect(project.has(".build/app")).toBe(false)
  }
)

it("a second build waits, says so, and goes on as soon as the first is killed", async () => {
  const project = withCommand(holding).write({ hold: "" })
  const first = project.start(["build"])
  await expect.poll(() => project.has("pid")).toBe(true)
  const second = project.start(["build"])
  await expect.poll(() => second.stderr).toContain("Waiting for another build")
  first.child.kill("SIGKILL")
  project.remove("hold")
  expect(await second.exit).toBe(0)
  const left = fs.readdirSync(project.at(".build/.bxagents"))
  expect(left).toEqual([expect.stringMatching(/^kept-/), "lock", "published", "state", "written"])
})

it("a step can neither keep the process alive nor pass its exit off as success", () => {
  const running = (run) =>
    new Project(configOf(`{ steps: [defineStep({ name: "x", run: () => void ${run} })] }`)).run(["build"]).status
  expect([running("setInterval(() => {}, 1000)"), running("process.exit(0)")]).toEqual([0, 1])
})

it("a FIFO and a name that is not UTF-8 are typed errors", () => {
  const project = new Project({ "skills/a/SKILL.md": skill("a") })
  project.exec("mkfifo", ["skills/a/pipe"])
  fs.writeFileSync(Buffer.from(project.at("skills/a/caf\u00E9"), "latin1"), "")
  expect(project.json().errors.map(({ _tag }) => _tag)).toEqual(["IoFailed", "UnsupportedFile"])
})

it("a 1 GB asset is copied in under 200 MB of memory", () => {
  const peak = 'process.on("exit", () => console.error(process.resourceUsage().maxRSS))'
  const project = new Project({ "skills/a/SKILL.md": skill("a"), "skills/a/model.bin": "", "peak.cjs": peak })
  fs.truncateSync(project.at("skills/a/model.bin"), 2 ** 30)
  const { stderr } = project.run(["build"], { NODE_OPTIONS: "--require ./peak.cjs" })
  expect(fs.statSync(project.at(".build/app/skills/a/model.bin")).size).toBe(2 ** 30)
  expect(Number(stderr) / 1024).toBeLessThan(200)
})

it("a step that ran in a build which was then killed is not fresh for what it did before", async () => {
  const steps = `defineStep({ name: "deploy", inputs: ["n"], command: "cp n deployed" }),
    defineStep({ name: "slow", needs: { after: "deploy" }, command: ${JSON.stringify(holding)} })`
  const project = new Project({ n: "A", ...configOf(`{ steps: [${steps}] }`) })
  project.json()
  project.remove("pid")
  const build = project.write({ n: "B", hold: "" }).start(["build"])
  await expect.poll(() => project.has("pid")).toBe(true)
  build.child.kill("SIGKILL")
  project.remove("hold")
  project.write({ n: "A" }).json()
  expect(project.read("deployed")).toBe("A")
})

it("an error that a step throws where nothing can catch it is that step's failure", () => {
  const project = new Project(
    configOf(
      `{ steps: [defineStep({ name: "x", run: () => new Promise(() => setImmediate(() => JSON.parse("{"))) })] }`
    )
  )
  expect(project.json().errors).toMatchObject([{ _tag: "StepFailed", step: "x" }])
})

it.runIf(process.platform === "linux")(
  "permissions: a source that cannot be read is an error, and a read-only outDir is none",
  () => {
    const project = withCommand(
      'mkdir "$BXAGENTS_OUT/x/d"; cp n "$BXAGENTS_OUT/x/d"; chmod 555 "$BXAGENTS_OUT/x/d"',
      'inputs: ["n"], outputs: ["x/"],'
    )
    // Root may do anything, unless it gives that right up.
    const [program, ...start] = [
      ...(process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : []),
      process.execPath,
      bin
    ]
    const errors = (command) => JSON.parse(project.exec(program, [...start, command, "--json"]).stdout).errors
    for (const n of ["1", "2"]) {
      project.write({ n })
      expect(errors("build")).toEqual([])
      project.exec("chmod", ["-R", "a-w", ".build"])
    }
    project.exec("sh", ["-c", "chmod -R u+w .build; chmod 0 .build/.bxagents/kept-*/*; rm -r .build/app .build/x"])
    expect([errors("build"), project.read(".build/x/d/n")]).toEqual([[], "2"])
    fs.chmodSync(project.at("skills/a/SKILL.md"), 0)
    expect(errors("check")).toMatchObject([{ _tag: "IoFailed", file: "skills/a/SKILL.md", code: "EACCES" }])
    expect([errors("clean"), project.has(".build")]).toEqual([[], false])
  }
)

it("an uncaught error after publish reports what was written, and takes that step's old outputs away", () => {
  const run = `({ write }) => process.env.FAIL ? new Promise(() => setImmediate(() => JSON.parse("{"))) : write("x", "")`
  const project = new Project(
    configOf(`{ steps: [defineStep({ name: "x", after: [builtin.publish], outputs: ["x"], run: ${run} })] }`)
  )
  project.json()
  expect(project.write({ "tools/T.bx": "" }).json(["build"], { FAIL: "1" })).toMatchObject({
    ok: false,
    written: 1,
    removed: 1
  })
  expect(project.has(".build/x")).toBe(false)
})

it("a build that a command or a step's process starts fails at once", () => {
  const line = JSON.stringify(`"${process.execPath}" "${bin}" build --json`)
  const steps = `defineStep({ name: "x", manual: true, command: ${line} }), defineStep({ name: "y", manual: true, inputs: [], run: () => void execSync(${line}) })`
  const { errors } = new Project(
    configOf(`{ steps: [${steps}] }`, 'import { execSync } from "node:child_process"')
  ).json(["build", "x", "y"])
  expect([errors[0].cause.output[0], errors[1].step]).toEqual([expect.stringContaining("NESTED"), "y"])
})

it("a command reruns for a loose file, which --explain names, unless it is exact", () => {
  const steps = ["false", "true"].map(
    (exact) => `defineStep({ name: "exact ${exact}", inputs: ["in"], exact: ${exact}, command: "true" })`
  )
  const project = new Project({ in: "", ".gitignore": "*.log\n.env*\n", ...configOf(`{ steps: [${steps}] }`) })
  const reasons = (files) =>
    project
      .write(files)
      .json()
      .steps.filter(({ name, status }) => name.startsWith("exact") && status === "ran")
      .map(({ reason }) => reason)
  reasons({})
  expect(reasons({ "a.log": "", "skills/a/SKILL.md": skill("a") })).toEqual([])
  expect(reasons({ "postcss.config.js": "" })).toEqual([
    expect.stringMatching(/postcss\.config\.js added.*exact: true/)
  ])
  expect(reasons({ ".env.local": "" })).toHaveLength(1)
})

it("a flood of output takes little memory, even with a slow reader", () => {
  const peak = 'process.on("exit", () => require("fs").writeFileSync("peak", String(process.resourceUsage().maxRSS)))'
  const project = withCommand(
    `head -c 300000000 /dev/zero | tr '\\0' x; echo; yes ${"y".repeat(999)} | head -c 200000000`
  ).write({ "peak.cjs": peak })
  const { stdout } = project.exec("sh", [
    "-c",
    `"${process.execPath}" --require ./peak.cjs "${bin}" build | (head -n 1 | tail -c 40; dd bs=512 status=none | tail -n 1)`
  ])
  expect(stdout).toMatch(/cut from 300000000 characters[^]*Built in/)
  expect(Number(project.read("peak")) / 1024).toBeLessThan(250)
})

it("a kill while files land in the project loses none of the user's, and leaves none that looks edited", async () => {
  const skills = (body) =>
    Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`skills/s${at}/SKILL.md`, skill(`s${at}`, body)]))
  const config = configOf(
    '{ app: false, steps: [agentFolders({ dirs: ["agents"] })] }',
    'import { agentFolders } from "bxagents/targets"'
  )
  const project = new Project({ ...skills("old"), ...config, "agents/s1/mine": "mine" })
  project.json()
  const build = project.write(skills("new")).start(["build"])
  // This spins, since a timer is too coarse to land within the sync.
  for (const end = Date.now() + 20_000; Date.now() < end && !project.read("agents/s150/SKILL.md").endsWith("new"););
  build.child.kill("SIGKILL")
  await build.exit
  expect(project.write(skills("newer")).json()).toMatchObject({ ok: true, written: 300, warnings: [] })
  expect(project.read("agents/s1/mine")).toBe("mine")
})

import * as fs from "node:fs"
import Ajv from "ajv/dist/2020.js"
import addFormats from "ajv-formats"
import { BuildReport } from "bxagents"
import { Schema } from "effect"
import { expect, it } from "vitest"
import { checkout, configOf, Project } from "../support/Cli.ts"
import { skill } from "../support/Sandbox.ts"

const one = { "skills/a/SKILL.md": skill("a") }
const faulty = {
  "skills/a, b/SKILL.md": "---\nname: a\nname: b\n---\n",
  "skills/c/SKILL.md": skill("c", "[gone](100%.md)")
}

it("init gives a project that builds and checks without a warning, and keeps what exists", () => {
  const project = new Project({ ".gitignore": "mine" })
  expect([project.json(["init"]).written, project.json(["init"]).written]).toEqual([5, 0])
  expect([project.json(), project.json(["check", "--strict"])]).toMatchObject([
    { ok: true, warnings: [] },
    { ok: true }
  ])
  expect(project.read(".gitignore")).toBe("mine")
})

it("add skill keeps any description, and refuses a name that is taken or invalid", () => {
  const project = new Project({ "skills/folder/SKILL.md": skill("Taken") })
  const description = 'Say: "hi" #now\n---\nname: other \u001B[0m 🙂'
  expect(project.run(["add", "skill", "007", "--description", description]).status).toBe(0)
  expect(project.json(["list"])).toMatchObject({ skills: [{ name: "007", description }, {}], warnings: [] })
  expect(["007", "taken", "folder", "../up"].map((name) => project.run(["add", "skill", name]).status)).toEqual([
    1, 1, 1, 2
  ])
})

it.each([["build", "--nope"], ["biuld"], ["list", "--format", "nope"], ["add", "skill"]])(
  "wrong usage (%s %s) exits 2 with a clean standard output",
  (...args) => {
    expect(new Project().run(args)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining("--help") })
  }
)

it("help has examples, and there are completions", () => {
  const project = new Project()
  expect(project.run(["build", "--help"])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("bxagents build --explain")
  })
  for (const command of ["", "build", "watch", "check", "list", "graph", "init", "add skill", "clean"]) {
    expect(project.run([...command.split(" ").filter(Boolean), "--help"]).stdout).not.toMatch(/.{81}/)
  }
  expect(project.run(["--completions", "zsh"]).stdout).toContain("dry-run")
})

it("with --json, standard output is the report alone, and its Schema decodes it", () => {
  const steps = `defineStep({ name: "shell", command: "echo from-shell" }), defineStep({ name: "code", run: () => console.log("from-code") })`
  const { status, stderr, stdout } = new Project({
    ...faulty,
    ...configOf(`{ steps: [${steps}] }`, 'console.log("from-config")')
  }).run(["build", "--json"])
  expect(status).toBe(1)
  expect(Schema.decodeSync(Schema.fromJsonString(BuildReport))(stdout).errors[0].message).toBe(
    JSON.parse(stdout).errors[0].message
  )
  expect(stderr.trim().split("\n").toSorted()).toEqual(["[shell] from-shell", "from-code", "from-config"])
})

it("an error shows its place, the source line and the mend", () => {
  expect(new Project(faulty).run(["build"])).toMatchObject({
    stderr:
      "error InvalidFrontmatter skills/a, b/SKILL.md:3:1\n  3 | name: b\n    | ^\n  This key is repeated. Keep only one.\n\n",
    stdout: "Build failed: 1 error. The app is as it was.\n"
  })
})

it("a step that throws is shown at its line in the config", () => {
  const project = new Project(
    configOf(`{ steps: [defineStep({ name: "x", run: () => {\n  throw new Error("boom")\n} })] }`)
  )
  expect(project.run(["build"]).stderr).toMatch(/^error StepFailed bxagents\.config\.ts:4:\d+\n.*throw new Error/)
})

it("a no-op prints one line", () => {
  const project = new Project(one)
  project.run(["build"])
  expect(project.run(["build"])).toMatchObject({ stdout: "Up to date: 1 skill\n", stderr: "" })
})

it("check gives GitHub annotations", () => {
  const lines = new Project(faulty).run(["check", "--format", "github"]).stdout.split("\n")
  expect(lines[0]).toMatch(/^::warning file=skills\/c\/SKILL.md,line=5,title=BrokenLink::This links to 100%25.md/)
  expect(lines[1]).toMatch(/^::error file=skills\/a%2C b\/SKILL.md,line=3,col=1,title=InvalidFrontmatter::This key/)
})

it("check gives a log that fits the SARIF 2.1.0 schema", () => {
  const schema = JSON.parse(
    fs.readFileSync(`${checkout}/node_modules/@microsoft/sarif-multitool-ts/assets/sarif-2.1.0.schema.json`, "utf8")
  )
  const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema)
  const log = JSON.parse(
    new Project({ ...faulty, "skills/d/SKILL.md": skill("C") }).run(["check", "--format", "sarif"]).stdout
  )
  expect([validate(log), validate.errors]).toEqual([true, null])
  expect(log.runs[0].results.map(({ ruleId }) => ruleId)).toEqual(
    expect.arrayContaining(["BrokenLink", "InvalidFrontmatter", "DuplicateSkillName"])
  )
})

it("no control character of a skill's reaches any output", () => {
  const nasty = "\u001B[2J\u009B\u0007\u202E"
  const project = new Project({
    [`skills/${nasty}/SKILL.md`]: `---\ndescription: ${JSON.stringify(`<&${nasty}`)}\n---\n[x](${nasty})`
  })
  for (const args of [
    "build --explain",
    "list",
    "list --json",
    "list --format prompt",
    "check",
    "check --format github",
    "check --format sarif"
  ]) {
    const { stderr, stdout } = project.run(args.split(" "))
    expect(stdout + stderr, args).not.toMatch(/(?!\n)\p{Cc}/u)
  }
  expect(project.run(["list", "--format", "prompt"]).stdout).toContain("<description>&lt;&amp;")
})

it("list puts the catalog's cost at a token for every four bytes of its entries", () => {
  const project = new Project({ ...one, "skills/z/SKILL.md": "---\ndescription: 長い説明\n---\n" })
  const entries = project.run(["list", "--format", "prompt"]).stdout.match(/\n {2}<skill>[^]*<\/skill>/)[0]
  expect(project.run(["list"]).stdout).toContain(`about ${Math.ceil(Buffer.byteLength(entries) / 4)} tokens`)
})

it("graph draws the user's steps as gates or after publish", () => {
  const steps = `defineStep({ name: "gate", run() {} }), defineStep({ name: 'say "hi"', manual: true, needs: { built: builtin.publish }, run() {} })`
  const project = new Project(configOf(`{ steps: [${steps}] }`))
  const drawn = (format) => project.run(["graph", "--format", format]).stdout
  expect(drawn("text")).toMatch(/publish +← write-config, gate\nsay "hi" \(manual\) +← publish\n$/)
  expect(drawn("mermaid")).toMatch(/^flowchart[^]*say #quot;hi#quot;/)
  expect(drawn("dot")).toMatch(/^digraph[^]*say \\"hi\\"/)
})

it("clean removes the outDir", () => {
  const project = new Project(one)
  const { written } = project.json()
  expect([project.json(["clean"]).removed, project.has(".build")]).toEqual([written, false])
})

it.runIf(process.platform === "linux")(
  "a stray whose name is not UTF-8 goes with its folder, or fails the build",
  () => {
    const project = new Project(one)
    const strayIn = (folder) => Buffer.concat([Buffer.from(project.at(`${folder}/stray`)), Buffer.from([0xff])])
    project.json()
    fs.writeFileSync(strayIn(".build/app/skills/a"), "")
    expect(project.json().ok).toBe(true)
    expect(fs.readdirSync(project.at(".build/app/skills/a"))).toEqual(["SKILL.md"])
    fs.writeFileSync(strayIn(".build"), "")
    expect(project.json().errors).toMatchObject([{ _tag: "IoFailed", file: ".build/stray\uFFFD" }])
  }
)

/** Runs the examples and the recipes against the built package. */
import * as fs from "node:fs"
import { build } from "rolldown"
import { expect, it } from "vitest"
import { checkout, Project } from "./support/Cli.ts"
import { skill, stepOf } from "./support/Sandbox.ts"

const demo = (recipe) => {
  const project = new Project(
    recipe && { "bxagents.config.ts": fs.readFileSync(`${checkout}/fixtures/recipes/${recipe}.config.ts`) }
  )
  for (const folder of ["skills", "tools"])
    fs.cpSync(`${checkout}/fixtures/demo/${folder}`, project.at(folder), { recursive: true })
  return project
}

/** Node 20 runs no TypeScript. */
const runExample = async (project, name, input) => {
  await build({
    input: `${checkout}/fixtures/examples/${name}.ts`,
    external: /^[^./]/,
    output: { file: project.at("example.js") }
  })
  return project.exec(process.execPath, ["example.js", project.root], { input }).stdout
}

it("the root config builds the demo, which passes a strict check", () => {
  const flags = ["--config", `${checkout}/bxagents.config.ts`, "--root", "."]
  const project = demo()
  expect([project.json(["check", "--strict", ...flags]).ok, project.json(["build", ...flags]).ok]).toEqual([true, true])
})

it("a larger program provides a step's service and handles its error", async () => {
  const project = demo()
  expect(await runExample(project, "program")).toBe("Wrote 11 files.\n")
  expect(await runExample(project.write({ "skills/x/SKILL.md": skill("x") }), "program")).toContain(
    "Remove 1 of the skills"
  )
})

it("a script decodes the report", async () => {
  const project = demo().write({ "skills/x/SKILL.md": skill("triage") })
  const printed = await runExample(project, "read-report", project.run(["build", "--json"]).stdout)
  expect(printed).toBe("Rename one of skills/triage/SKILL.md, skills/x/SKILL.md.\nNothing was published.\n")
})

it("recipe: a policy gate and an index", () => {
  const project = demo("policy")
  project.json()
  expect(project.read(".build/app/SKILLS.md")).toContain("- **triage**: Sorts")
  project.write({ "skills/x/SKILL.md": skill("x") })
  for (const command of ["build", "check"])
    expect(project.json([command]).errors).toMatchObject([{ cause: { _tag: "Unowned", skills: ["x"] } }])
  expect(project.has(".build/app/skills/x")).toBe(false)
})

it("recipe: Vite into app/public/", () => {
  const project = demo("assets").write({
    "web/index.html": '<script type="module" src="./main.js"></script>',
    "web/main.js": "alert(1)"
  })
  expect(project.json()).toMatchObject({ ok: true, warnings: [] })
  expect(stepOf(project.json(), "assets").status).toBe("fresh")
  project.write({ "web/main.js": "alert(2)" }).json()
  expect(fs.readdirSync(project.at(".build/app/public"))).toEqual([
    "Application.bx",
    "assets",
    "index.bxm",
    "index.html"
  ])
  expect(fs.readdirSync(project.at(".build/app/public/assets"))).toHaveLength(1)
})

it("recipe: linting only the changed skills", () => {
  const project = demo("lint")
  project.json()
  const { status, stdout } = project.write({ "skills/x/SKILL.md": skill("x", "TODO") }).run(["build"])
  expect([status, stdout.match(/Linting.*/g)]).toEqual([1, ["Linting skills/x/SKILL.md"]])
})

it("recipe: a zip and a manual deploy", () => {
  const project = demo("release")
  project.json(["build"], { DEPLOY_TO: "live.zip" })
  expect([project.has(".build/dist/app.zip"), project.has("live.zip")]).toEqual([true, false])
  expect(stepOf(project.json(["build", "deploy"], { DEPLOY_TO: "live.zip" }), "zip").status).toBe("fresh")
  expect(project.read("live.zip")).toContain("skills/triage/SKILL.md")
})

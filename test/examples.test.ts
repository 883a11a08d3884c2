/** Runs the examples and the recipes against the built package. */
import * as fs from "node:fs"
import { once } from "node:events"
import * as http from "node:http"
import { json } from "node:stream/consumers"
import { expect, it, onTestFinished } from "vitest"
import { checkout, Project } from "./support/Cli.ts"
import { skill, stepOf } from "./support/Sandbox.ts"

const demo = (recipe) => {
  const project = new Project(
    recipe && { "bxagents.config.ts": fs.readFileSync(`${checkout}/fixtures/recipes/${recipe}.config.ts`) }
  )
  for (const folder of ["skills", "tools", "app"])
    fs.cpSync(`${checkout}/fixtures/demo/${folder}`, project.at(folder), { recursive: true })
  return project
}

const runExample = (project, name, input) =>
  project
    .write({ "example.mts": fs.readFileSync(`${checkout}/fixtures/examples/${name}.ts`) })
    .exec(process.execPath, ["example.mts", project.root], { input }).stdout

it("the root config builds the demo, which passes a strict check", () => {
  const flags = ["--config", `${checkout}/bxagents.config.ts`, "--root", "."]
  const project = demo()
  expect([project.json(["check", "--strict", ...flags]).ok, project.json(["build", ...flags]).ok]).toEqual([true, true])
  expect(project.read(".build/app/skills/glossary/SKILL.md")).toContain("**flaky**")
  expect(project.read(".build/app/skills/triage/SKILL.md")).toContain("in 2 days")
})

it("a larger program provides a step's service and handles its error", () => {
  const project = demo()
  expect(runExample(project, "program")).toBe("Wrote 15 files.\n")
  expect(runExample(project.write({ "skills/x/SKILL.md": skill("x") }), "program")).toContain("Remove 1 of the skills")
})

it("a script decodes the report", () => {
  const project = demo().write({ "skills/x/SKILL.md": skill("triage") })
  const printed = runExample(project, "read-report", project.run(["build", "--json"]).stdout)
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
    "shared.js": "export const n = 1",
    "web/index.html": '<script type="module" src="./main.js"></script>',
    "web/main.js": 'import { n } from "../shared.js"; alert(n)'
  })
  expect(project.json()).toMatchObject({ ok: true, warnings: [] })
  expect(stepOf(project.json(), "assets").status).toBe("fresh")
  expect(stepOf(project.write({ "shared.js": "export const n = 2" }).json(), "assets").reason).toContain("shared.js")
  expect(fs.readdirSync(project.at(".build/app/public"))).toEqual([
    "Application.bx",
    "assets",
    "index.bxm",
    "index.html"
  ])
  expect(fs.readdirSync(project.at(".build/app/public/assets"))).toHaveLength(1)
})

it("recipe: linting file by file", () => {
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

const names = (project, outDir = ".build") =>
  JSON.parse(project.read(`${outDir}/app/config/skills.json`)).map(({ name }) => name)

it("recipe: skills from an OpenAPI file", () => {
  const paths = {
    "/pets": { get: { tags: ["Pet Shop"], summary: "Lists pets." }, parameters: [] },
    "/bills": { post: { tags: ["Billing"] } }
  }
  const project = demo("openapi").write({ "openapi.json": JSON.stringify({ paths }) })
  expect(project.json()).toMatchObject({ ok: true, warnings: [] })
  expect(names(project).slice(0, 2)).toEqual(["api-billing", "api-pet-shop"])
  expect(project.read(".build/app/skills/api-pet-shop/SKILL.md")).toContain("- GET /pets: Lists pets.")
})

it("recipe: templates with partials and a version", () => {
  const project = demo("templates").link("node_modules/handlebars", `${checkout}/node_modules/handlebars`)
  const body = (files) => (project.write(files).json(), project.read(".build/app/skills/t/SKILL.md").split("---\n")[2])
  const first = {
    "skills/t/SKILL.md.hbs": skill("t", "{{> login}} to {{version}}"),
    "partials/login.md": "Log in",
    "package.json": '{ "version": "1.0.0" }'
  }
  expect([first, { "partials/login.md": "Sign in" }, { "package.json": '{ "version": "2.0.0" }' }].map(body)).toEqual([
    "Log in to 1.0.0",
    "Sign in to 1.0.0",
    "Sign in to 2.0.0"
  ])
  expect(stepOf(project.json(), "render").status).toBe("fresh")
})

it("recipe: an internal and a public variant", () => {
  const project = demo("variants").write({
    "skills/oncall/SKILL.md": "---\ndescription: Pages us.\nmetadata:\n  audience: internal\n---\n",
    "skills/oncall/numbers.txt": "",
    "skills/x/SKILL.md": skill("x", "Open.\n<!-- internal -->\nClosed.\n<!-- /internal -->\n")
  })
  for (const AUDIENCE of ["internal", ""]) expect(project.json(["build"], { AUDIENCE }).ok).toBe(true)
  expect([
    names(project, ".build/internal").includes("oncall"),
    project.has(".build/public/app/skills/oncall")
  ]).toEqual([true, false])
  expect(project.read(".build/public/app/skills/x/SKILL.md")).toBe(skill("x", "Open.\n"))
})

it("recipe: a cached evaluation of each skill", async () => {
  const asked = []
  const model = http.createServer(async (request, response) => {
    asked.push((await json(request)).messages[0].content)
    response.writeHead(asked.length === 1 ? 500 : 200).end(JSON.stringify({ choices: [{ message: { content: "4" } }] }))
  })
  await once(model.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void model.close())
  const project = demo("evaluate")
  const calls = async (files) => {
    expect(
      await project.write(files).start(["build"], { MODEL_URL: `http://127.0.0.1:${model.address().port}` }).exit
    ).toBe(0)
    return asked.length
  }
  const original = project.read("skills/triage/SKILL.md")
  expect(await calls({})).toBe(4)
  expect(await calls({ "bxagents.config.ts": `// A comment.\n${project.read("bxagents.config.ts")}` })).toBe(4)
  expect(await calls({ "skills/triage/SKILL.md": skill("triage") })).toBe(5)
  expect(await calls({ "skills/triage/SKILL.md": original })).toBe(5)
  expect(project.read(".build/scores/triage.txt")).toBe("4")
})

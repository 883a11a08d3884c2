import { execFile } from "node:child_process"
import { once } from "node:events"
import * as fs from "node:fs"
import * as http from "node:http"
import { promisify } from "node:util"
import { expect, it, onTestFinished } from "vitest"
import { checkout, configOf, Project, temporaryFolder } from "../support/Cli.ts"
import { skill } from "../support/Sandbox.ts"

it("the skills client installs from the built index", async () => {
  const project = new Project({
    "skills/a/skill.md": "\n---\ndescription: Use when: asked\n---\nBody.\n",
    "skills/b/SKILL.md": skill("b"),
    "skills/b/references/r.md": "Bundled.",
    ...configOf("{ app: false, steps: [wellKnown()] }", 'import { wellKnown } from "bxagents/targets"')
  })
  expect(project.json().errors).toEqual([])
  const asked = []
  const server = http.createServer(({ url }, response) => {
    asked.push(url)
    fs.readFile(project.at(`.build/site${url}`), (error, content) => response.writeHead(error ? 404 : 200).end(content))
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  onTestFinished(() => void server.close())

  const cwd = temporaryFolder()
  const env = { PATH: process.env.PATH, HOME: temporaryFolder(), DO_NOT_TRACK: "1", DISABLE_TELEMETRY: "1" }
  const args = ["add", `http://127.0.0.1:${server.address().port}`, "--skill", "*", "-a", "claude-code", "--copy", "-y"]
  await promisify(execFile)(process.execPath, [`${checkout}/node_modules/.bin/skills`, ...args], { cwd, env })
  expect(asked).toContain("/.well-known/agent-skills/b.zip")
  expect(fs.readFileSync(`${cwd}/.claude/skills/a/SKILL.md`, "utf8")).toContain('description: "Use when: asked"')
  expect(fs.readFileSync(`${cwd}/.claude/skills/b/references/r.md`, "utf8")).toBe("Bundled.")
})

import * as fs from "node:fs"
import * as path from "node:path"
import { expect, it } from "vitest"
import { bin, Project } from "../support/Cli.ts"
import { skill } from "../support/Sandbox.ts"

const spy = `const fs = require("node:fs")
const { readFileSync } = fs
fs.readFileSync = (file, ...rest) => (console.error(String(file)), readFileSync(file, ...rest))
`

/** The names of the bundle's chunks that a build runs. */
const chunksOf = (project) =>
  [
    ...project.exec(process.execPath, ["--require", "./spy.cjs", bin, "build"]).stderr.matchAll(/chunks.([a-z]+)-/gi)
  ].map(([, name]) => name)

/** A copy of the command line, with a code cache of its own. */
const installed = () => {
  const project = new Project({ "skills/a/SKILL.md": skill("a") })
  fs.cpSync(path.dirname(bin), project.at("node_modules/copy"), { recursive: true })
  return {
    build: () => project.exec(process.execPath, ["node_modules/copy/bxagents.cjs", "build"]),
    cache: project.at("node_modules/.cache/bxagents")
  }
}

it("loads the libraries for YAML and .gitignore only in a build that needs them", () => {
  const project = new Project({ "spy.cjs": spy, ".gitignore": "*.log\n", "skills/a/SKILL.md": skill("a") })
  const needed = () => chunksOf(project).filter((name) => ["main", "readSkill", "ignore"].includes(name))
  expect(needed().toSorted()).toEqual(["ignore", "main", "readSkill"])
  project.run(["build"])
  expect(needed()).toEqual(["main"])
  fs.appendFileSync(project.at("skills/a/SKILL.md"), "More of the body.\n")
  expect(needed()).toEqual(["main", "ignore"])
})

it("adds to the code cache in its first runs, and then leaves it alone", () => {
  const { build, cache } = installed()
  const stampsAfterRun = () => {
    build()
    return fs.readdirSync(cache).map((name) => fs.statSync(path.join(cache, name)).ctimeMs)
  }
  const [first, second, third, fourth] = [1, 2, 3, 4].map(stampsAfterRun)
  expect(second).not.toEqual(first)
  expect(fourth).toEqual(third)
})

it("builds with a damaged code cache", () => {
  const { build, cache } = installed()
  build()
  const names = fs.readdirSync(cache)
  expect(names).not.toEqual([])
  for (const name of names) {
    const bytes = fs.readFileSync(path.join(cache, name))
    fs.writeFileSync(path.join(cache, name), bytes.fill(0xff, bytes.length >> 2, bytes.length >> 1))
  }
  expect(build()).toMatchObject({ status: 0, stdout: "Up to date: 1 skill\n" })
})

it("says so when Node is too old", () => {
  const project = new Project({ "old.cjs": 'Object.defineProperty(process.versions, "node", { value: "24.0.0" })' })
  const { status, stderr } = project.exec(process.execPath, ["--require", "./old.cjs", bin, "build"])
  expect([status, stderr]).toEqual([1, expect.stringContaining("needs Node 26")])
})

import * as fs from "node:fs"
import { expect, it } from "vitest"
import { bin, configOf, Project } from "../support/Cli.ts"
import { skill, stepOf } from "../support/Sandbox.ts"

const writing = (expression, preamble) =>
  configOf(
    `{ steps: [defineStep({ name: "x", inputs: [], outputs: ["x"], run: async ({ out }) => fs.writeFileSync(out + "/x", String(${expression})) })] }`,
    `import * as fs from "node:fs"\n${preamble}`
  )

const outcome = (project) => {
  const report = project.json()
  expect(report.errors).toEqual([])
  return [stepOf(report, "x").status, project.read(".build/x")]
}

it("a step's code is the config, its imports and the lockfile", () => {
  const project = new Project({
    ...writing("word", 'import { word } from "./lib/word"'),
    "lib/word.js": 'export const word = "js"'
  })
  expect(outcome(project)).toEqual(["ran", "js"])
  expect(outcome(project.write({ "lib/unused.ts": "" }))).toEqual(["fresh", "js"])
  expect(outcome(project.write({ "lib/word.js": 'export const word = "JS"' }))).toEqual(["ran", "JS"])
  expect(outcome(project.write({ "lib/word.ts": 'export const word: string = "ts"' }))).toEqual(["ran", "ts"])
  expect(stepOf(project.write({ "package-lock.json": "{}" }).json(), "x").reason).toBe("package-lock.json added")
})

it("imports of every kind work, and import.meta means the user's file", () => {
  const preamble = `import data from "./data.json" with { type: "json" }
import { here } from "./lib/here.ts"
import old from "./lib/old.cjs"
import installed from "installed"
import linked from "linked"
const __dirname = await Promise.resolve("own")`
  const project = new Project({
    ...writing('[data.n, here, old, installed, linked, __dirname, (await import("./lib/late.ts")).late]', preamble),
    "data.json": '{ "n": 1 }',
    "lib/here.ts": '#!/usr/bin/env node\nexport const here = import.meta.url.split("/").slice(-2).join("/")',
    "lib/old.cjs": 'module.exports = require("node:path").basename(__dirname)',
    "lib/late.ts": 'export const late = "late"',
    "node_modules/installed/index.js": 'module.exports = require("node:path").basename(__dirname)',
    "../linked/index.js": 'export default "linked"'
  }).link("node_modules/linked", "../../linked")
  expect(outcome(project)).toEqual(["ran", "1,lib/here.ts,lib,installed,linked,own,late"])
  expect(outcome(project.write({ "../linked/index.js": 'export default "edited"' }))[1]).toContain("edited")
})

it("a config's own copy of Effect works with the host's services, errors and Schemas", () => {
  const project = new Project(
    configOf(
      `{ layer: Layer.succeed(Team, "blue"), steps: [defineStep({ name: "x", needs: { when }, run: Effect.fn(function* ({ needs, root }) {
        const exists = yield* (yield* FileSystem.FileSystem).exists(root)
        return yield* new Refused({ text: [yield* Team, exists, needs.when.getTime()].join(), size: 1n })
      }) })] }`,
      `import { Context, Data, Effect, FileSystem, Layer, Schema } from "effect"
class Team extends Context.Service()("Team") {}
class Refused extends Data.TaggedError("Refused") {}
const when = defineStep({ name: "when", inputs: [], result: Schema.Date, run: () => Effect.as(Effect.sleep(0), new Date(5)) })`
    )
  )
  for (const status of ["ran", "fresh"]) {
    expect(project.json()).toMatchObject({
      errors: [{ _tag: "StepFailed", cause: { _tag: "Refused", text: "blue,true,5", size: "1" } }],
      steps: expect.arrayContaining([expect.objectContaining({ name: "when", status })])
    })
  }
})

it.each([
  ["does not parse", { "helper.ts": "\nconst = 1" }, { file: "helper.ts", line: 2 }],
  [
    "throws",
    { "helper.ts": "type A = 1\n\nthrow new Error('boom')" },
    { file: "helper.ts", line: 3, reason: expect.stringContaining("boom") }
  ],
  ["imports a missing file", {}, { file: "bxagents.config.ts", line: 2 }],
  [
    "imports a missing package",
    { "helper.ts": 'import "absent"' },
    { file: "helper.ts", reason: expect.stringContaining('"absent"') }
  ],
  ["exports nothing", { "bxagents.config.ts": "export {}" }, { reason: expect.stringContaining("export default") }],
  ["has a rival", { "bxagents.config.js": "" }, { reason: expect.stringContaining("only one") }]
])("a config that %s is an InvalidConfig at its place", (_, files, expected) => {
  expect(new Project({ ...configOf("{}", 'import "./helper.ts"'), ...files }).json().errors).toMatchObject([
    { _tag: "InvalidConfig", ...expected }
  ])
})

it("damaged compiled code is compiled again", () => {
  const project = new Project(writing('"right"', ""))
  outcome(project)
  const folder = project.at("node_modules/.cache/bxagents")
  for (const name of fs.readdirSync(folder))
    fs.writeFileSync(`${folder}/${name}`, fs.readFileSync(`${folder}/${name}`, "utf8").replace('"right"', '"wrong"'))
  project.remove(".build")
  expect(outcome(project)).toEqual(["ran", "right"])
})

it("--root and --config choose the project", () => {
  const project = new Project({
    "a/skills/a/SKILL.md": skill("a"),
    "b/skills/b/SKILL.md": skill("b"),
    "a/other.ts": 'export default { root: "../b" }'
  })
  const names = (...flags) => project.json(["list", ...flags]).skills?.map(({ name }) => name)
  expect([
    names("--root", "a"),
    names("--config", "a/other.ts"),
    names("--config", "a/other.ts", "--root", "a")
  ]).toEqual([["a"], ["b"], ["a"]])
  for (const flag of ["--root", "--config"])
    expect(project.json(["build", flag, "typo"]).errors).toMatchObject([{ _tag: "InvalidConfig" }])
})

it("the root's lockfile, files that are required and tsconfigs that are extended count too", () => {
  const preamble = `import { createRequire } from "node:module"\nimport aliased from "~alias"\nconst { word } = createRequire(import.meta.url)("./word.cjs")`
  const aliasing = (target) => ({ "base.json": JSON.stringify({ compilerOptions: { paths: { "~alias": [target] } } }) })
  const project = new Project({
    "bxagents.config.ts": writing("word + aliased", preamble)["bxagents.config.ts"].replace(
      "{ steps",
      '{ root: "web", outDir: "../.build", steps'
    ),
    "word.cjs": 'exports.word = "a"',
    "tsconfig.json": '{ "extends": "./base" }',
    "one.ts": "export default 1",
    "two.ts": "export default 2",
    "web/yarn.lock": "",
    ...aliasing("./one.ts")
  })
  expect(outcome(project)).toEqual(["ran", "a1"])
  expect(outcome(project.write({ "word.cjs": 'exports.word = "b"' }))).toEqual(["ran", "b1"])
  expect(outcome(project.write(aliasing("./two.ts")))).toEqual(["ran", "b2"])
  expect(outcome(project.write({ "web/yarn.lock": "new" }))).toEqual(["ran", "b2"])
})

it("what Effect's users reach for works in a config", () => {
  const preamble = `import { NodeFileSystem } from "@effect/platform-node"
import { Config, Effect, Schema, Stream } from "effect"
import { FetchHttpClient, HttpClient } from "effect/http"`
  const run = `Effect.fn(function* ({ write }) {
    yield* Effect.log("logged " + (yield* Config.String("MY_TOKEN")))
    const client = yield* HttpClient.HttpClient
    const text = yield* (yield* client.get("data:text/plain,7")).text
    write("x", String(yield* Stream.runSum(Stream.make(Schema.decodeSync(Schema.FiniteFromString)(text), yield* Config.Int("MORE")))))
  }, Effect.provide(NodeFileSystem.layer))`
  const project = new Project(
    configOf(
      `{ layer: FetchHttpClient.layer, steps: [defineStep({ name: "x", inputs: [], outputs: ["x"], run: ${run} })] }`,
      preamble
    )
  )
  const { stderr, stdout } = project.run(["build"], { MY_TOKEN: "made-up", MORE: "2" })
  expect([stderr, project.read(".build/x")]).toEqual(["", "9"])
  expect(stdout).toContain("logged $MY_TOKEN")
})

it("names resolve as in Node, from the file that asks", () => {
  const project = new Project({
    ...writing(
      "[import.meta.resolve('modern'), found].map((name) => name.split('/').slice(-2).join('/'))",
      'import found from "./lib/helper.cjs"'
    ),
    "node_modules/modern/package.json": '{ "exports": { "import": "./only.js" } }',
    "node_modules/modern/only.js": "",
    "lib/helper.cjs": 'module.exports = require.resolve("./data.json")',
    "lib/data.json": "1"
  })
  expect(outcome(project)).toEqual(["ran", "modern/only.js,lib/data.json"])
})

it("an alias follows the file that now wins, in any of its places", () => {
  const tsconfig = '{ "compilerOptions": { /* two places */ "paths": { "@/*": ["./first/*", "./second/*"] } } }'
  const project = new Project({
    ...writing("v", 'import { v } from "@/v"'),
    "tsconfig.json": tsconfig,
    "second/v/index.ts": "export const v = 1"
  })
  expect(
    [{}, { "second/v.ts": "export const v = 2" }, { "first/v.ts": "export const v = 3" }].map(
      (files) => outcome(project.write(files))[1]
    )
  ).toEqual(["1", "2", "3"])
})

it("a package of steps uses the running bxagents, and finds its own files", () => {
  const project = new Project({
    ...configOf("{ steps: [steps] }", 'import { steps } from "pack"'),
    "node_modules/pack/package.json":
      '{ "name": "pack", "version": "1.0.0", "type": "module", "peerDependencies": { "bxagents": "*" } }',
    "node_modules/pack/text": "own",
    "node_modules/pack/index.js": `import { readFileSync } from "node:fs"\nimport { defineStep } from "bxagents"
export const steps = [defineStep({ name: "x", inputs: [], outputs: ["x"], run: ({ write }) => write("x", readFileSync(new URL("text", import.meta.url))) })]`
  })
  expect([outcome(project), outcome(project)]).toEqual([
    ["ran", "own"],
    ["fresh", "own"]
  ])
})

it("only its owner can read the compiled config, and clean removes it", () => {
  const project = new Project(writing("1", ""))
  outcome(project)
  const modes = () =>
    fs
      .readdirSync(project.at("node_modules/.cache/bxagents"))
      .map((name) => fs.statSync(project.at(`node_modules/.cache/bxagents/${name}`)).mode & 0o777)
  expect([modes(), project.run(["clean"]).status, modes()]).toEqual([[0o600], 0, []])
})

it("a command in a subfolder finds the project, within the workspace", () => {
  const project = new Project({
    ".git/HEAD": "",
    "skills/a/SKILL.md": skill("a"),
    "skills/a/skills/inner.md": "",
    "nested/.git/HEAD": ""
  })
  const countIn = (folder) =>
    JSON.parse(project.exec("sh", ["-c", `cd ${folder} && "${process.execPath}" "${bin}" list --json`]).stdout)
      .skillCount
  expect(["skills/a", "skills/a/skills", "nested"].map(countIn)).toEqual([1, 1, 0])
})

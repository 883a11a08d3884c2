/** What a loaded config and its steps read without declaring it. */
import * as childProcess from "node:child_process"
import * as fs from "node:fs"
import { DatabaseSync } from "node:sqlite"
import { expect } from "@effect/vitest"
import { build } from "bxagents"
import { layer, loadConfig } from "bxagents/node"
import { Effect } from "effect"
import { it } from "vitest"
import { seededRandom } from "../support/random.ts"
import { configOf, Project } from "../support/Cli.ts"
import { reportOf, stepOf, testOn } from "../support/Sandbox.ts"

const test = testOn(layer)

const imports = `import * as fs from "node:fs"
import { readFile } from "node:fs/promises"
import { execSync } from "node:child_process"
import { createRequire } from "node:module"
import { Config, Effect, FileSystem } from "effect"
const here = (file) => new URL(file, import.meta.url)
const orNone = (read) => { try { return read() } catch { return "none" } }`

/** Each is an expression that gives text, a promise of it or an Effect. */
const ways = (file, variable) => [
  `orNone(() => fs.readFileSync(root + "/${file}", "utf8"))`,
  `readFile(root + "/${file}", "utf8").catch(() => "none")`,
  `fs.existsSync(root + "/${file}")`,
  `fs.readdirSync(root + "/data", { recursive: true }).toSorted().join()`,
  `FileSystem.FileSystem.use((disk) => Effect.orElseSucceed(disk.readFileString(root + "/${file}"), () => "none"))`,
  `execSync("cat ${file} 2>&1 || true", { cwd: root, encoding: "utf8" })`,
  `process.env.${variable}`,
  `"${variable}" in process.env`,
  `Effect.orElseSucceed(Config.String("${variable}"), () => "none")`
]

const stepGiving = (
  name,
  expression
) => `defineStep({ name: "${name}", inputs: [], outputs: ["${name}"], run: Effect.fn(function* ({ root, write }) {
  const given = ${expression}
  write("${name}", String(Effect.isEffect(given) ? yield* given : yield* Effect.promise(async () => given))) }) })`

const building = (project, config = {}) =>
  Effect.flatMap(loadConfig(project.root), (loaded) => reportOf(build({ ...loaded, ...config })))

const withVariables = Effect.acquireRelease(Effect.void, () =>
  Effect.sync(() => ["ONE", "TWO"].forEach((name) => delete process.env[name]))
)

for (const seed of [1, 2, 3]) {
  test(`two checkouts on one cache always equal a clean build, and rest when nothing changes, seed ${seed}`, function* () {
    yield* withVariables
    const { pick } = seededRandom(seed)
    const [files, variables, names] = [["data/a", "data/b", "data/deep/c", "top"], ["ONE", "TWO"], [..."pqrstuv"]]
    const way = () => pick(ways(pick(files), pick(variables)))
    const steps = names.map((name) => stepGiving(name, name === "p" ? "early" : `${way()}`))
    const preamble = `${imports}\nconst early = ${pick([`orNone(() => fs.readFileSync(here("top"), "utf8"))`, "process.env.TWO"])}`
    const checkouts = [1, 2].map(
      () =>
        new Project({
          "data/deep/keep": "",
          ...configOf(`{ app: false, concurrency: 4, steps: [${steps}] }`, preamble)
        })
    )
    const cache = { dir: new Project().at("cache") }
    let restored = 0

    for (let round = 0; round < 30; round++) {
      const [project, file, variable, text] = [pick(checkouts), pick(files), pick(variables), pick(["1", "2"])]
      pick([
        () => project.write({ [file]: text }),
        () => project.write({ [file]: text }),
        () => fs.rmSync(project.at(file), { force: true }),
        () => (process.env[variable] = text),
        () => delete process.env[variable]
      ])()
      const report = yield* building(project, { cache })
      restored += report.steps.filter(({ status }) => status === "restored").length
      yield* building(project, { outDir: `../clean-${round}` })
      const outputs = (outDir) => names.map((name) => project.read(`${outDir}/${name}`))
      expect([report.errors, outputs(".build")]).toEqual([[], outputs(`../clean-${round}`)])
      expect((yield* building(project, { cache })).steps.filter(({ status }) => status !== "fresh")).toEqual([])
    }
    expect(restored).toBeGreaterThan(10)
  })
}

const outcomes = (project, ...changes) =>
  Effect.forEach([{}, ...changes], (files) =>
    Effect.map(
      building(project.write(files)),
      (report) => (expect(report.errors).toEqual([]), `${stepOf(report, "x").status} ${project.read(".build/x")}`)
    )
  )
const giving = (expression, files = {}, { more = "", preamble = "" } = {}) =>
  new Project({
    ...files,
    ...configOf(`{ ${more} steps: [${stepGiving("x", expression)}] }`, `${imports}\n${preamble}`)
  })

test("a module that a step loads by a computed name counts with its own imports, also within one process", function* () {
  const files = {
    "lib/a.ts": 'export { word } from "./b.ts"',
    "lib/b.ts": 'export const word = "1"',
    "c.cjs": 'exports.word = require("./d.cjs")',
    "d.cjs": 'module.exports = "1"'
  }
  const project = giving(
    'import(["./lib", "a.ts"].join("/")).then(({ word }) => word + createRequire(import.meta.url)("./c.cjs").word)',
    files
  )
  expect(
    yield* outcomes(project, {}, { "lib/b.ts": 'export const word = "2"' }, { "d.cjs": 'module.exports = "2"' })
  ).toEqual(["ran 11", "fresh 11", "ran 21", "ran 22"])
})

test("a required ES module counts with its imports, and is refused once Node's copy of them is outdated", function* () {
  const files = { "a.mjs": 'export { word } from "./b.ts"', "b.ts": 'export const word: string = "1"' }
  const requiring = 'createRequire(import.meta.url)("./a.mjs").word'
  const project = new Project({
    ...files,
    ...configOf(`{ concurrency: 1, steps: [${["x", "y"].map((name) => stepGiving(name, requiring))}] }`, imports)
  })
  expect(yield* outcomes(project, {})).toEqual(["ran 1", "fresh 1"])
  const { errors } = yield* building(project.write({ "b.ts": 'export const word = "2"' }))
  expect(errors.map(({ message }) => message)).toEqual(Array(2).fill(expect.stringContaining("b.ts has changed")))
  expect([project.json().ok, project.read(".build/x"), project.read(".build/y")]).toEqual([true, "2", "2"])
})

test("an SQLite database counts, also while its changes are only in its log", function* () {
  const project = giving(
    '(() => { using db = new sqlite.DatabaseSync(here("d.db"), { readOnly: true }); return db.prepare("select max(v) as v from t").get().v })()',
    {},
    { preamble: 'import * as sqlite from "node:sqlite"' }
  )
  using db = new DatabaseSync(project.at("d.db"))
  db.exec("create table t (v); insert into t values (1)")
  expect(yield* outcomes(project, {})).toEqual(["ran 1", "fresh 1"])
  for (const value of [2, 3]) {
    db.exec(`pragma journal_mode = wal; insert into t values (${value})`)
    expect(yield* outcomes(project, {})).toEqual([`ran ${value}`, `fresh ${value}`])
  }
})

it.each([
  ["is backed up", 'sqlite.backup(new sqlite.DatabaseSync("d.db"), "../copy.db").then(() => countIn("../copy.db"))'],
  ["is missing at first", 'orNone(() => countIn("d.db"))'],
  [
    "is attached",
    `((db) => (db.exec("attach 'd.db' as o"), db.prepare("select count(*) as n from t").get().n))(new sqlite.DatabaseSync(":memory:"))`
  ]
])("an SQLite database counts that %s", (how, expression) => {
  const preamble = `import * as sqlite from "node:sqlite"
const countIn = (file) => new sqlite.DatabaseSync(file, { readOnly: true }).prepare("select count(*) as n from t").get().n`
  const project = giving(expression, {}, { preamble })
  const addRow = () => {
    using db = new DatabaseSync(project.at("d.db"))
    db.exec("create table if not exists t (v); insert into t values (1)")
  }
  const built = () => [project.json().errors, project.read(".build/x")]
  if (how === "is missing at first") expect(built()).toEqual([[], "none"])
  for (const count of ["1", "2"]) expect((addRow(), built())).toEqual([[], count])
})

it("a config loads on a Node without SQLite", () => {
  expect(giving("1").json(["build"], { NODE_OPTIONS: "--no-experimental-sqlite" }).ok).toBe(true)
})

test('a required ES module that exports "module.exports" is refused too once it has changed', function* () {
  const moduleOf = (value) => ({ "m.mjs": `const v = ${value}; export { v as "module.exports" }` })
  const project = giving('createRequire(import.meta.url)("./m.mjs")', moduleOf(1))
  expect(yield* outcomes(project)).toEqual(["ran 1"])
  expect((yield* building(project.write(moduleOf(2)))).errors).toMatchObject([{ _tag: "StepFailed" }])
})

for (const [where, expression, preamble] of [
  ["the config", "process.env.ONE", 'process.loadEnvFile(here("e.env"))'],
  ["a step", '(process.loadEnvFile(here("e.env")), process.env.ONE)', ""]
]) {
  test(`\`loadEnvFile\` in ${where} gives the file's new values, also within one process`, function* () {
    yield* withVariables
    const project = giving(expression, { "e.env": "ONE=1" }, { preamble })
    const changes = [{}, { "e.env": "ONE=2" }, { "e.env": "" }]
    expect(yield* outcomes(project, ...changes)).toEqual(["ran 1", "fresh 1", "ran 2", "ran undefined"])
  })
}

test("what the layer reads counts, and so does what a process prints while the config loads", function* () {
  const preamble = `import { Context, Layer } from "effect"\nconst Word = Context.Service("Word")\nconst printed = execSync("cat ../printed", { cwd: here("."), encoding: "utf8" })`
  const project = giving(
    "Word.useSync((word) => word + printed)",
    { word: "1", "../printed": "1" },
    { preamble, more: 'layer: Layer.sync(Word, () => fs.readFileSync(here("word"), "utf8")),' }
  )
  expect(yield* outcomes(project, {}, { word: "2" }, { "../printed": "2" })).toEqual([
    "ran 11",
    "fresh 11",
    "ran 21",
    "ran 22"
  ])
})

test("a package counts by the versions of its dependencies too, and one with an addon brings the assumptions", function* () {
  const files = {
    "node_modules/gen/package.json": '{ "name": "gen", "version": "1.0.0", "dependencies": { "inner": "*" } }',
    "node_modules/gen/index.js": "",
    "node_modules/inner/package.json": '{ "version": "1.0.0" }'
  }
  const project = giving("1", files, { preamble: 'import "gen"' })
  const changes = [
    { "README.md": "1" },
    { "node_modules/inner/package.json": '{ "version": "2.0.0", "gypfile": true }' },
    { "README.md": "2" }
  ]
  expect(yield* outcomes(project, ...changes)).toEqual(["ran 1", "fresh 1", "ran 1", "ran 1"])
})

test("a file that a step wrote first is no input, and one that it read first is", function* () {
  const own = giving('(fs.writeFileSync(root + "/tmp", "1"), fs.readFileSync(root + "/tmp", "utf8"))')
  expect(yield* outcomes(own, { tmp: "2" })).toEqual(["ran 1", "fresh 1"])
  const counting = giving(
    '((n) => (fs.writeFileSync(root + "/n", String(n + 1)), n))(Number(fs.readFileSync(root + "/n", "utf8")))',
    { n: "1" }
  )
  expect(yield* outcomes(counting, {}, { n: "1" })).toEqual(["ran 1", "ran 2", "ran 1"])
})

test("a skippable step lists only the variables that a command would get, and can clone them", function* () {
  yield* withVariables
  process.env.ONE = "1"
  const project = giving(
    '[structuredClone(process.env).ONE, execSync("echo $ONE$SET", { encoding: "utf8" }).trim(), process.env.ONE]',
    {},
    { preamble: 'process.env.SET = "set"' }
  )
  expect(yield* outcomes(project)).toEqual(["ran ,set,1"])
  delete process.env.SET
})

test("the host program is left as it was", function* () {
  const state = () => [
    process.env,
    fs.readFileSync,
    fs.promises.readFile,
    childProcess.execSync,
    childProcess.ChildProcess.prototype.spawn,
    process.stdout.write,
    structuredClone,
    process.dlopen
  ]
  const before = state()
  yield* outcomes(giving('execSync("true")'))
  yield* building(giving("missing()"))
  state().forEach((now, at) => expect(now).toBe(before[at]))
})

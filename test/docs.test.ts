import * as fs from "node:fs"
import { BuildError, WarningTag } from "bxagents"
import { expect, it } from "vitest"
import { checkout, Project } from "./support/Cli.ts"

const read = (file) => fs.readFileSync(`${checkout}/${file}`, "utf8")

it("the page of errors has a row for each tag, and for no other", () => {
  const rows = [...read("docs/errors.md").matchAll(/^\| `(\w+)`/gm)].map(([, tag]) => tag)
  expect(rows).toEqual([...BuildError.members.map(({ name }) => name), ...WarningTag.literals])
})

it.each(fs.readdirSync(`${checkout}/fixtures/recipes`))("the recipes hold %s as it is run", (file) => {
  expect(read("docs/recipes.md")).toContain(read(`fixtures/recipes/${file}`))
})

it("each public function has an example, and all of them compile", async () => {
  const sources = fs.readdirSync(`${checkout}/src`, { recursive: true }).filter((file) => file.endsWith(".ts"))
  const examples = new Map(
    sources.flatMap((file) =>
      [...read(`src/${file}`).matchAll(/@example\n \* ```ts\n([^]*?) \* ```\n \*\/\nexport \w+ (\w+)/g)].map(
        ([, code, name]) => [name, code.replace(/^ \* ?/gm, "")]
      )
    )
  )
  const entries = await Promise.all([
    import("bxagents"),
    import("bxagents/node"),
    import("bxagents/memory"),
    import("bxagents/targets")
  ])
  const functions = entries
    .flatMap(Object.entries)
    .filter(([name, value]) => typeof value === "function" && /^[a-z]/.test(name))
  expect(functions.map(([name]) => name).filter((name) => !examples.has(name))).toEqual([])

  const project = new Project(Object.fromEntries([...examples].map(([name, code]) => [`${name}.ts`, code])))
  const options = [
    "--noEmit",
    "--strict",
    "--skipLibCheck",
    "--module",
    "nodenext",
    "--types",
    "node",
    "--typeRoots",
    `${checkout}/node_modules/@types`
  ]
  expect(
    project.exec("node_modules/.bin/tsc", [...options, ...[...examples.keys()].map((name) => `${name}.ts`)])
  ).toMatchObject({ status: 0, stdout: "" })
})

import * as fs from "node:fs"
import { BuildError, WarningTag } from "bxagents"
import { expect, it } from "vitest"
import { checkout } from "./support/Cli.ts"

const read = (file) => fs.readFileSync(`${checkout}/${file}`, "utf8")

it("the page of errors has a row for each tag, and for no other", () => {
  const rows = [...read("docs/errors.md").matchAll(/^\| `(\w+)`/gm)].map(([, tag]) => tag)
  expect(rows).toEqual([...BuildError.members.map(({ name }) => name), ...WarningTag.literals])
})

it.each(fs.readdirSync(`${checkout}/fixtures/recipes`))("the recipes hold %s as it is run", (file) => {
  expect(read("docs/recipes.md")).toContain(read(`fixtures/recipes/${file}`))
})

import * as fs from "node:fs"
import { expect, it } from "vitest"
import { configOf, Project } from "../support/Cli.ts"
import { skill } from "../support/Sandbox.ts"

const names = (project) => () =>
  JSON.parse(project.read(".build/app/config/skills.json"))
    .map(({ name }) => name)
    .join()
const reports = (watch) =>
  watch.stdout
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line))

it("follows folders that appear or are replaced, and saves by rename, through errors, until Ctrl-C", async () => {
  const project = new Project()
  const watch = project.start(["watch", "--json"])
  await expect.poll(names(project)).toBe("")
  project.write({ "skills/a/SKILL.md": "---\n" })
  await expect.poll(() => reports(watch).at(-1).ok).toBe(false)
  for (const name of ["one", "two"]) {
    fs.renameSync(
      project.write({ "skills/a/.swap": skill(name) }).at("skills/a/.swap"),
      project.at("skills/a/SKILL.md")
    )
    await expect.poll(names(project)).toBe(name)
  }
  fs.renameSync(project.at("skills"), project.at("old"))
  for (const name of ["three", "four"]) {
    project.write({ "skills/a/SKILL.md": skill(name) })
    await expect.poll(names(project)).toBe(name)
  }
  watch.child.kill("SIGINT")
  expect([await watch.exit, watch.stderr]).toEqual([130, "Watching. Press Ctrl-C to stop.\n"])
})

it("follows links' targets, also those that come later or are swapped", async () => {
  const project = new Project({ "lib/v1/b/SKILL.md": skill("b1"), "lib/v2/b/SKILL.md": skill("b2") })
  project.link("skills/a/SKILL.md", "../../later/a.md").link("skills/b", "../lib/current/b").link("lib/current", "v1")
  const watch = project.start(["watch", "--json"])
  await expect.poll(() => reports(watch).length).toBe(1)
  for (const [change, expected] of [
    [() => project.write({ "later/a.md": skill("a") }), "a,b1"],
    [() => project.write({ "later/a.md": skill("A") }), "A,b1"],
    [() => fs.renameSync(project.link("lib/next", "v2").at("lib/next"), project.at("lib/current")), "A,b2"],
    [() => project.write({ "lib/v2/b/SKILL.md": skill("b3") }), "A,b3"]
  ]) {
    change()
    await expect.poll(names(project)).toBe(expected)
  }
})

it("follows the config's imports and steps' inputs, and loses no change made during a build", async () => {
  const command = `'cat in > "$BXAGENTS_OUT/x"; echo ' + word + ' >> "$BXAGENTS_OUT/x"; if grep -q two in; then printf three > in; fi'`
  const project = new Project({
    in: "one",
    ...configOf(
      `{ steps: [defineStep({ name: "x", inputs: ["in"], outputs: ["x"], command: ${command} })] }`,
      'import { word } from "./word.ts"'
    )
  })
  const watch = project.start(["watch", "--json"])
  await expect.poll(() => reports(watch)[0].errors[0]._tag).toBe("InvalidConfig")
  for (const [files, expected] of [
    [{ "word.ts": 'export const word = "+"' }, "one+\n"],
    [{ "word.ts": 'export const word = "="' }, "one=\n"],
    [{ in: "two" }, "three=\n"]
  ]) {
    project.write(files)
    await expect.poll(() => project.read(".build/x")).toBe(expected)
  }
})

it("runs the config again when a file that it read changes, and follows what a step read", async () => {
  const step = `defineStep({ name: "x", inputs: [], outputs: ["x"], run: ({ write }) => write("x", process.env.WORD + readFileSync("late", "utf8")) })`
  const preamble = 'import { readFileSync } from "node:fs"\nprocess.env.WORD ??= readFileSync(".env", "utf8")'
  const project = new Project({ ".env": "a", late: "1", ...configOf(`{ steps: [${step}] }`, preamble) })
  project.start(["watch"])
  for (const [files, expected] of [
    [{}, "a1"],
    [{ ".env": "b" }, "b1"],
    [{ late: "2" }, "b2"]
  ]) {
    project.write(files)
    await expect.poll(() => project.read(".build/x")).toBe(expected)
  }
})

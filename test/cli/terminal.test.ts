import { stripVTControlCharacters } from "node:util"
import { displayWidth } from "effect/cli/CliOutput"
import { describe, expect, it } from "vitest"
import { configOf, Project } from "../support/Cli.ts"
import { skill } from "../support/Sandbox.ts"

describe.runIf(process.platform === "linux")("in a terminal of 80 columns", () => {
  const files = {
    "skills/a/SKILL.md": `---\nname: ${"翻訳".repeat(20)}\ndescription: ${"長い説明 🙂 ".repeat(30)}\n---\n`,
    "skills/b/SKILL.md": skill("b")
  }

  it("the table fits and lines up, wide characters included", () => {
    const lines = stripVTControlCharacters(new Project(files).inTerminal(["list"]))
      .trimEnd()
      .split("\n")
    expect(Math.max(...lines.map(displayWidth))).toBeLessThanOrEqual(80)
    expect(displayWidth(lines[1].split("長")[0])).toBe(lines[2].indexOf("About"))
    expect(lines.at(-1)).toMatch(/^2 skills.*about \d+ tokens/)
  })

  it("there is colour, unless NO_COLOR is set", () => {
    const project = new Project(files)
    expect(project.inTerminal(["check"])).toContain("\u001B[33mwarning")
    expect(project.inTerminal(["check"], { NO_COLOR: "1" })).not.toContain("\u001B")
  })

  it("a slow build shows live progress, which gives way to output and is gone at the end", () => {
    // The step ends when the progress line that names it has been drawn.
    const run = `async () => {
      const write = process.stdout._write
      await new Promise((resolve) => (process.stdout._write = (text, ...rest) => (String(text).includes("slow") && resolve(), write.call(process.stdout, text, ...rest))))
      console.log("said")
    }`
    const output = new Project(configOf(`{ steps: [defineStep({ name: "slow", run: ${run} })] }`)).inTerminal(
      ["build"],
      { NO_COLOR: "1" }
    )
    expect(output).toMatch(/8\/10 {2}slow/)
    const leftOnScreen = output.split("\n").map((line) => stripVTControlCharacters(line.split("\r").at(-1)))
    expect(leftOnScreen).toEqual([
      "said",
      expect.stringMatching(/^\[slow\] ran in/),
      expect.stringMatching(/^Built in/),
      ""
    ])
  })
})

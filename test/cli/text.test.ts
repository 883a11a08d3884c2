import { expect, it } from "vitest"
import { withColoursOnly } from "../../src/cli/render/text.ts"
import { forCmd } from "../../src/engine/Command.ts"
import { longestLine, splitLines } from "../../src/engine/lines.ts"
import { configOf, Project } from "../support/Cli.ts"
import { skill } from "../support/Sandbox.ts"

it("of a command's control codes only colours pass, and only where colours are on", () => {
  const line = "\x1b[31mred\x1b[2J\x1b]0;title\x07\b"
  expect([true, false].map((hasColours) => withColoursOnly(line, hasColours))).toEqual([
    "\x1b[31mred\\u0008\x1b[0m",
    "red\\u0008"
  ])
})

it("lines end across chunks, and a secret that lies across the cut is masked", () => {
  const lines = []
  const { add, end } = splitLines(
    (text) => text.replace("made-up", "$KEY"),
    (line) => lines.push(line)
  )
  for (const chunk of ["a\r", "\nb\rc", "\n", "x".repeat(longestLine - 4), "made-", "up more"]) add(chunk)
  end()
  expect(lines.map((line) => line.replace(/x+/, "x"))).toEqual(["a", "b", "c", expect.stringMatching(/^x\$KEY… \(cut/)])
})

it("cmd.exe gets our own variables in its spelling", () => {
  expect(forCmd('copy "${BXAGENTS_IN_A}/x" "$BXAGENTS_OUT/x" $OTHER')).toBe(
    'copy "%BXAGENTS_IN_A%/x" "%BXAGENTS_OUT%/x" $OTHER'
  )
})

it("a skill's text is no command to GitHub's runner, and stays the same in JSON", () => {
  const project = new Project({ "skills/a/SKILL.md": '---\nname: "::error::x"\ndescription: "a ##[error]y"\n---\n' })
  const [table, json] = [[], ["--json"]].map(
    (flags) => project.run(["list", ...flags], { GITHUB_ACTIONS: "true" }).stdout
  )
  expect(table + json).not.toMatch(/^\s*::|##\[/m)
  expect(JSON.parse(json).skills[0].description).toBe("a ##[error]y")
})

it("annotations name the real file from the top of the repository, and else the config", () => {
  const project = new Project({
    "../.git/HEAD": "",
    "../lib/SKILL.md": skill("b"),
    ...configOf('{ steps: [defineStep({ name: "x", check: true, command: "false" })] }')
  })
  const { stdout } = project.link("skills/a", "../../lib").run(["check", "--format", "github"])
  expect(stdout.match(/file=[^,]*/g)).toEqual(["file=lib/SKILL.md", "file=project/bxagents.config.ts"])
})

it("help is a command, a wide graph is wrapped, and include is not answered with exclude", () => {
  const project = new Project(
    configOf("{ steps: Array.from({ length: 100 }, (_, at) => defineStep({ name: `step-${at}`, run: () => {} })) }")
  )
  expect(project.run(["help", "build"])).toMatchObject({ status: 0, stdout: expect.stringContaining("--check") })
  expect(
    Math.max(
      ...project
        .run(["graph"])
        .stdout.split("\n")
        .map(({ length }) => length)
    )
  ).toBeLessThanOrEqual(100)
  expect(project.write(configOf("{ skills: { include: [] } }")).json().errors[0].reason).toMatch(/The keys are dirs/)
})

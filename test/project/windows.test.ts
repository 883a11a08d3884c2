import * as NodePath from "@effect/platform-node/NodePath"
import { expect } from "@effect/vitest"
import { build, defineStep } from "bxagents"
import * as Memory from "bxagents/memory"
import { Effect, FileSystem } from "effect"
import { skill, testOn } from "../support/Sandbox.ts"

const files = {
  "/project/skills/a/SKILL.md": "Plain.",
  "/project/skills/b/SKILL.md": skill("b"),
  "/project/notes/deep/n.md": ""
}

testOn(Memory.layerWith(files))("with Windows' paths, reports and the catalog still use forward slashes", function* () {
  const fs = yield* FileSystem.FileSystem
  const inward = (value) => (typeof value === "string" ? value.replace(/^C:/, "").replaceAll("\\", "/") : value)
  const methods = Object.entries(fs).map(([name, method]) => [
    name,
    typeof method === "function" ? (...args) => method(...args.map(inward)) : method
  ])
  const realPath = (path) => Effect.map(fs.realPath(inward(path)), (real) => `C:${real.replaceAll("/", "\\")}`)
  let seen
  const step = defineStep({
    name: "look",
    inputs: ["notes/**/*.md"],
    run: ({ inputs, root }) => void (seen = [root, ...inputs])
  })

  const report = yield* build({ root: "C:\\project", steps: [step] }).pipe(
    Effect.provideService(FileSystem.FileSystem, { ...Object.fromEntries(methods), realPath }),
    Effect.provide(NodePath.layerWin32)
  )
  expect(seen).toEqual(["C:\\project", "notes/deep/n.md"])
  expect(report.warnings).toMatchObject([{ file: "skills/a/SKILL.md" }])
  expect(yield* fs.readFileString("/project/.build/app/config/skills.json")).toContain('"path": "b/SKILL.md"')
})

import { execFileSync, spawnSync } from "node:child_process"
import { expect } from "@effect/vitest"
import { layer } from "bxagents/node"
import { seededRandom } from "../support/random.ts"
import { sandbox, testOn } from "../support/Sandbox.ts"

const folders = ["a", "b", "dist", "a b", "[x]"]
const names = ["f.log", "F.LOG", "keep.log", "note", "#tag", "!bang"]
const patterns = [
  "*.log",
  "keep.log",
  "a",
  "b/",
  "/dist",
  "dist/*",
  "a/b",
  "**/note",
  "a/**",
  "*",
  "*/",
  "?",
  "[ab]",
  "\\#tag",
  "\\!bang",
  "a b",
  "\\[x\\]",
  "note  ",
  "# note",
  "app/a",
  "/app/*/b",
  "[fk]*.l[o]g",
  "*e[!x]p.*",
  "n?te",
  "\\note",
  "a\\ b/",
  "no[te"
]

for (const seed of [1, 2, 3, 4]) {
  testOn(layer)(`a build leaves out exactly what git ignores, seed ${seed}`, function* () {
    const { pick, some } = seededRandom(seed)
    const project = yield* sandbox()
    const env = { PATH: process.env.PATH, HOME: project.root, GIT_CONFIG_NOSYSTEM: "1" }
    execFileSync("git", ["init", "-q"], { cwd: project.root, env })
    const files = [
      ...new Set(Array.from({ length: 40 }, () => ["app", ...some(3, () => pick(folders)), pick(names)].join("/")))
    ]
    yield* project.write(Object.fromEntries(files.map((file) => [file, ""])))

    for (let round = 0; round < 25; round++) {
      const rules = some(4, () => pick(["", "", "!"]) + pick(patterns)).join(pick(["\n", "\r\n"]))
      // A source that is ignored whole follows a rule of its own.
      yield* project.write({
        [`${pick([".", "app", pick(files).split("/", 2).join("/"), pick(files).replace(/\/[^/]*$/, "")])}/.gitignore`]: `${rules}\n!/app/\n`
      })
      const ignored = spawnSync("git", ["check-ignore", "-z", "--stdin"], {
        cwd: project.root,
        env,
        input: files.join("\0"),
        encoding: "utf8"
      }).stdout.split("\0")
      yield* project.builds()
      const built = yield* project.tree(".build")
      expect(
        files.filter((file) => file in built),
        rules
      ).toEqual(files.filter((file) => !ignored.includes(file)))
    }
  })
}

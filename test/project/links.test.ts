import { expect } from "@effect/vitest"
import { onEachDisk, sandbox, skill, tagsOf } from "../support/Sandbox.ts"

const files = {
  "skills/a/SKILL.md": skill("a"),
  ".env": "KEY",
  "lib/x.js": "x",
  "lib/.secret": "KEY",
  "../outside/y.js": "y"
}

onEachDisk("links", (test) => {
  test("become real files, also from an agent's folder and from pnpm's", function* () {
    const project = yield* sandbox({
      ...files,
      ".agents/skills/b/SKILL.md": skill("b"),
      "node_modules/.pnpm/c/SKILL.md": skill("c")
    })
    yield* project.link("skills/a/lib", "../../lib")
    yield* project.link("skills/b", "../.agents/skills/b")
    yield* project.link("skills/c", "../node_modules/.pnpm/c")
    yield* project.builds()
    expect(yield* project.tree(".build/app/skills/a/lib")).toEqual({ "x.js": "-x" })
    expect(yield* project.catalog).toHaveLength(3)
  })

  for (const [title, links, expected] of [
    ["a dot file", { "skills/a/l": "../../.env" }, { _tag: "UnsafeSymlink", reason: "hidden" }],
    [
      "a dot file, through a chain",
      { "skills/a/l": "../../lib/hop", "lib/hop": "../.env" },
      { _tag: "UnsafeSymlink", reason: "hidden" }
    ],
    [
      "outside, from a linked folder",
      { "skills/a/l": "../../lib", "lib/out": "../../outside" },
      { _tag: "UnsafeSymlink", reason: "outside" }
    ],
    ["the outDir", { "skills/a/l": "../../.build/app" }, { _tag: "UnsafeSymlink", reason: "outDir" }],
    ["a folder above", { "skills/a/l": ".." }, { _tag: "SymlinkCycle" }],
    ["each other", { "skills/a/l": "../../lib/hop", "lib/hop": "../skills/a/l" }, { _tag: "SymlinkCycle" }],
    ["nothing", { "skills/a/l": "gone" }, { _tag: "BrokenSymlink" }]
  ]) {
    test(`to ${title} are refused, and the last app stays`, function* () {
      const project = yield* sandbox(files)
      yield* project.builds()
      const before = yield* project.tree(".build")
      for (const [file, target] of Object.entries(links)) yield* project.link(file, target)
      expect(yield* project.errors()).toMatchObject([expected])
      expect(yield* project.tree(".build")).toEqual(before)
    })
  }

  test("may leave the root within a workspace, or by allowLinksTo, for as long as that holds", function* () {
    const project = yield* sandbox(files)
    yield* project.link("skills/a/y.js", "../../../outside/y.js")
    yield* project.builds({ allowLinksTo: ["../outside"] })
    expect(tagsOf(yield* project.errors())).toEqual(["UnsafeSymlink"])
    yield* project.write({ "../.git/HEAD": "" })
    yield* project.builds()
  })

  test("that multiply a tree meet the limit at once", function* () {
    const project = yield* sandbox({ ...files, "lib/30/leaf": "" })
    for (let level = 0; level < 30; level++)
      for (const name of "ab") yield* project.link(`lib/${level}/${name}`, `../${level + 1}`)
    yield* project.link("skills/a/bomb", "../../lib/0")
    expect(yield* project.errors()).toMatchObject([{ _tag: "LimitExceeded", limit: "entries" }])
  })

  test("planted in the outDir are replaced, never followed", function* () {
    const project = yield* sandbox(files)
    yield* project.builds()
    for (const place of [".build/app/skills", ".build/.bxagents"]) {
      yield* project.remove(place)
      yield* project.link(place, project.at("lib"))
    }
    yield* project.builds()
    expect(yield* project.tree("lib")).toEqual({ "x.js": "-x", ".secret": "-KEY" })
    yield* project.expectClean()
  })
})

onEachDisk("limits", (test) => {
  test("refuse a huge SKILL.md and deep nesting", function* () {
    const project = yield* sandbox({
      "skills/a/SKILL.md": Buffer.alloc(11 * 2 ** 20),
      [`skills/b/${"d/".repeat(70)}f`]: ""
    })
    expect((yield* project.errors()).map(({ limit }) => limit)).toEqual(["skillFile", "depth"])
  })
})

/** Skills that steps make, pick or change. */
import { expect } from "@effect/vitest"
import { builtin, defineStep, defineTransform, graph, list } from "bxagents"
import { Effect } from "effect"
import { onEachDisk, sandbox, skill, stepOf, tagsOf } from "../support/Sandbox.ts"

const two = { "skills/a/SKILL.md": skill("a"), "skills/b/SKILL.md": skill("b"), "skills/b/r.md": "r" }
const making = (files, version = 1) =>
  defineStep({
    name: "api",
    version,
    inputs: [],
    outputs: ["api/"],
    run: ({ write }) => Object.entries(files).forEach(([path, text]) => write(`api/${path}`, text))
  })
const transforming = (run, more = {}) => ({
  skills: { transform: [defineTransform({ name: "change", version: 1, run, ...more })] }
})
const names = (project) => Effect.map(project.catalog, (skills) => skills.map(({ name }) => name))

onEachDisk("skills.from", (test) => {
  test("joins a step's skills in build, list, check and graph, and a dry run uses its last ones", function* () {
    const project = yield* sandbox(two)
    const config = (version) => ({
      root: project.root,
      skills: { from: [making({ "x/SKILL.md": skill("Made") }, version)] }
    })
    expect((yield* list(config(1))).skills.map(({ name }) => name)).toEqual(["a", "b", "Made"])
    expect(tagsOf((yield* project.check(config(1))).warnings)).toContain("InvalidSkillName")
    expect((yield* graph(config(1))).slice(0, 2)).toMatchObject([
      { name: "api" },
      { name: "read-sources", needs: ["api"] }
    ])
    expect(yield* project.has(".build")).toBe(false)
    yield* project.builds(config(1))
    expect(yield* project.builds(config(2), { dryRun: true })).toMatchObject({ skillCount: 3, removed: 0 })
  })

  test("names the step in an error, and lets nothing shadow", function* () {
    const project = yield* sandbox(two)
    const from = [making({ "x/SKILL.md": "---\n", "y/SKILL.md": skill("a"), "b/notes": "" })]
    expect(yield* project.errors({ skills: { from } })).toMatchObject([
      { _tag: "InvalidFrontmatter", file: ".build/api/x/SKILL.md", steps: ["api"] },
      { _tag: "OutputConflict", output: "app/skills/b" },
      { _tag: "DuplicateSkillName", message: expect.stringContaining('"api"') }
    ])
  })

  test("picks and renames, changing no other byte", function* () {
    const text = (name) =>
      `\uFEFF---\r\ndescription: Café\r\nname:  ${name} # ours\r\nmetadata:\r\n  name: a\r\n---\r\nname: a\r\n`
    const project = yield* sandbox({
      ...two,
      "node_modules/p/skills/a/SKILL.md": text("a"),
      "node_modules/p/skills/a/r.md": "",
      "node_modules/p/skills/broken/SKILL.md": "---\n"
    })
    const config = { skills: { from: [{ package: "p", pick: ["a"], rename: { a: "theirs" } }] } }
    yield* project.builds(config)
    expect(Buffer.from(yield* project.fs.readFile(project.at(".build/app/skills/theirs/SKILL.md"))).toString()).toBe(
      text("theirs")
    )
    expect([yield* names(project), yield* project.has(".build/app/skills/theirs/r.md")]).toEqual([
      ["a", "b", "theirs"],
      true
    ])
  })

  test("refuses what matches nothing, with a suggestion", function* () {
    const project = yield* sandbox({
      "node_modules/@acme/skills/skills/pdf/SKILL.md": skill("pdf"),
      "vendor/notes": ""
    })
    const sources = [
      { package: "@acme/skils" },
      { dir: "vendr" },
      { dir: "vendor" },
      { package: "@acme/skills", pick: ["pfd"] },
      { package: "@acme/skills", rename: { pfd: "x" } }
    ]
    const errors = yield* Effect.forEach(sources, (source) => project.errors({ skills: { from: [source] } }))
    expect(errors.flat().map(({ _tag, reason }) => `${_tag} ${/mean "(\w+)"|no skill\./.exec(reason)[1]}`)).toEqual(
      ["skills", "vendor", undefined, "pdf", "pdf"].map((word) => `InvalidConfig ${word}`)
    )
  })
})

onEachDisk("a transform", (test) => {
  test("runs for the changed file only, keeps modes, and feeds skillContents", function* () {
    const project = yield* sandbox(two)
    yield* project.fs.chmod(project.at("skills/b/r.md"), 0o755)
    let bodies
    const steps = [
      defineStep({
        name: "see",
        needs: { skills: builtin.skillContents },
        run: ({ needs }) => void (bodies = needs.skills.map(({ body }) => body))
      })
    ]
    const config = { ...transforming(({ path, text }) => Effect.succeed(text + path), { files: ["**/*.md"] }), steps }
    yield* project.builds(config)
    yield* project.write({ "skills/a/SKILL.md": skill("a", "New ") })
    expect(stepOf(yield* project.builds(config), "change").items).toEqual({ ran: 1, fresh: 2, restored: 0, failed: 0 })
    expect([bodies, (yield* project.tree(".build/app/skills"))["b/r.md"]]).toEqual([
      ["New a/SKILL.md", "Body.\nb/SKILL.md"],
      "xrb/r.md"
    ])
  })

  test("leaves out a whole skill for its file or template, and otherwise only the file", function* () {
    const project = yield* sandbox({
      ...two,
      "skills/a/example/SKILL.md": "",
      "skills/a/example/x": "",
      "skills/t/SKILL.md.hbs": "",
      "skills/t/x": ""
    })
    yield* project.builds(
      transforming(({ path }) => (path === "a/SKILL.md" ? undefined : null), { files: ["**/SKILL.md*"] })
    )
    expect(Object.keys(yield* project.tree(".build/app/skills")).toSorted()).toEqual([
      "a",
      "a/SKILL.md",
      "a/example",
      "a/example/x"
    ])
  })

  for (const [title, run, expected] of [
    [
      "a path outside the skills",
      ({ text }) => ({ path: "../x", text }),
      { _tag: "StepFailed", step: "change", item: "skills/b/r.md" }
    ],
    [
      "another file's path",
      ({ text }) => ({ path: "b/skill.md", text }),
      { _tag: "StepFailed", step: "change", item: "skills/b/r.md" }
    ],
    [
      "a path below a file",
      ({ text }) => ({ path: "a/SKILL.md/x", text }),
      { _tag: "StepFailed", item: "skills/b/r.md" }
    ],
    ["a number", () => 5, { _tag: "StepFailed", item: "skills/b/r.md" }]
  ]) {
    test(`that gives ${title} fails, and the last app stays`, function* () {
      const project = yield* sandbox(two)
      yield* project.builds()
      const config = transforming(run, { files: ["b/r.md"] })
      for (const errors of yield* Effect.replicateEffect(project.errors(config), 2))
        expect(errors).toMatchObject([expected])
      yield* project.expectClean()
    })
  }

  test("refuses a matched file that is not UTF-8", function* () {
    const project = yield* sandbox({ ...two, "skills/a/logo.png": Buffer.from([0x89, 0x50]) })
    expect(yield* project.errors(transforming(() => {}, { files: ["**"] }))).toMatchObject([
      { _tag: "InvalidEncoding", file: "skills/a/logo.png", transform: "change" }
    ])
  })
})

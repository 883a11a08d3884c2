import { expect } from "@effect/vitest"
import * as Bx from "bxagents"
import { Effect } from "effect"
import { onEachDisk, sandbox, skill, tagsOf } from "../support/Sandbox.ts"

const one = { "skills/a/SKILL.md": skill("a") }

onEachDisk("the convention", (test) => {
  test("copies skills, tools and app/, and catalogues the skills by path", function* () {
    const project = yield* sandbox({
      ...one,
      "skills/Z/SKILL.md": "Plain.",
      "skills/a/run.sh": "",
      "skills/a/.env": "",
      "tools/x/T.bx": "t",
      "app/models/M.bx": "m"
    })
    yield* project.fs.chmod(project.at("skills/a/run.sh"), 0o755)
    yield* project.fs.makeDirectory(project.at("skills/a/empty"))
    expect((yield* project.builds()).written).toBe(13)
    expect(yield* project.catalog).toEqual([
      { name: "Z", description: "Plain.", path: "Z/SKILL.md", bodyLine: 1 },
      { name: "a", description: "About a.", path: "a/SKILL.md", bodyLine: 5 }
    ])
    expect(yield* project.tree(".build/app/skills/a")).toEqual({
      "SKILL.md": `-${skill("a")}`,
      "run.sh": "x",
      empty: "Directory"
    })
    expect(yield* project.tree(".build/app")).toMatchObject({ "tools/x/T.bx": "-t", "models/M.bx": "-m" })
  })

  test("copies files that are too large or too many to keep in memory", function* () {
    const sizes = [2 ** 21, ...Array(20).fill(2 ** 20)]
    const project = yield* sandbox(
      Object.fromEntries(sizes.map((size, index) => [`skills/a/${index}`, Buffer.alloc(size, 65 + index)]))
    )
    yield* project.builds()
    expect(yield* project.tree(".build/app/skills")).toEqual(yield* project.tree("skills"))
  })

  test("writes the name, settings and mappings as literals", function* () {
    const project = yield* sandbox({ "package.json": '{ "name": "from #package#" }' })
    yield* project.builds({
      moduleSettings: { BxAi: { provider: "mock" }, other: { on: true } },
      mappings: { "/coldbox": "../../lib/coldbox" }
    })
    const config = yield* project.read(".build/app/config/ColdBox.bx")
    expect(config).toContain('appName : "from ##package##"')
    expect(config).toContain(
      'bxai : { skillsDirectory : "/skills", "provider" : "mock" },\n\t\t\t"other" : { "on" : true }'
    )
    expect(yield* project.read(".build/app/public/Application.bx")).toContain(
      'this.mappings[ "/coldbox" ] = getCanonicalPath( variables.appRoot & "../../lib/coldbox" )'
    )
  })

  test("reports every independent error in one run", function* () {
    const project = yield* sandbox({
      ...one,
      "skills/b/SKILL.md": skill("A"),
      "skills/c/SKILL.md": "---\n",
      "tools/v1.2/T.bx": "",
      "tools/t.bx": "",
      "app/skills/x": ""
    })
    yield* project.link("skills/a/gone", "nowhere")
    expect(tagsOf(yield* project.errors())).toEqual([
      "BrokenSymlink",
      "DuplicateSkillName",
      "DuplicateToolName",
      "InvalidFrontmatter",
      "InvalidToolPath",
      "OutputConflict"
    ])
    expect(yield* project.has(".build/app")).toBe(false)
  })

  test("warns once about skills in category folders, and loads them when nested", function* () {
    const project = yield* sandbox(
      Object.fromEntries([..."abcde"].map((name) => [`skills/db/${name}/SKILL.md`, skill(name)]))
    )
    const { warnings } = yield* project.builds()
    expect(warnings).toMatchObject([
      { _tag: "NestedSkillIgnored", message: expect.stringMatching(/5 skills.*nested: true/) }
    ])
    expect((yield* project.builds({ skills: { nested: true } })).warnings).toEqual([])
    expect(yield* project.catalog).toHaveLength(5)
  })

  test("excludes and keeps by glob", function* () {
    const project = yield* sandbox({
      ...one,
      "skills/a/.env": "",
      "skills/a/.env.example": "",
      "skills/a/x.log": "",
      "skills/wip/SKILL.md": skill("a")
    })
    yield* project.builds({ skills: { exclude: ["wip", "**/*.log"], keepDotfiles: ["**/.env.example"] } })
    expect(Object.keys(yield* project.tree(".build/app/skills")).toSorted()).toEqual([
      "a",
      "a/.env.example",
      "a/SKILL.md"
    ])
  })

  test("excludes only folders by a pattern that ends in a slash", function* () {
    const project = yield* sandbox({ ...one, "skills/a/build/x": "", "skills/a/bin/build": "" })
    yield* project.builds({ skills: { exclude: ["**/build/"] } })
    expect(Object.keys(yield* project.tree(".build/app/skills/a")).toSorted()).toEqual(["SKILL.md", "bin", "bin/build"])
  })

  test("lets the earlier skills folder win a name or a folder", function* () {
    const project = yield* sandbox({
      ...one,
      "more/a/SKILL.md": skill("x"),
      "more/b/SKILL.md": skill("A"),
      "skills/c/.DS_Store": "",
      "more/c/SKILL.md": skill("c")
    })
    const { warnings } = yield* project.builds({ skills: { dirs: ["skills", "more", "typo"] } })
    expect(tagsOf(warnings)).toEqual(["MissingSkillsFolder", "SkillShadowed", "SkillShadowed"])
    expect(Object.keys(yield* project.tree(".build/app/skills")).toSorted()).toEqual([
      "a",
      "a/SKILL.md",
      "c",
      "c/SKILL.md"
    ])
  })

  for (const outDir of [".", "..", "skills/a/out", "notes", "alias"]) {
    test(`neither builds in nor cleans the outDir ${outDir}`, function* () {
      const project = yield* sandbox({ ...one, "notes/mine.txt": "mine" })
      yield* project.link("alias", "skills")
      const before = yield* project.tree(".")
      expect(tagsOf(yield* project.errors({ outDir }))).toEqual(["UnsafeOutDir"])
      expect(tagsOf((yield* Effect.flip(Bx.clean({ root: project.root, outDir }))).errors)).toEqual(["UnsafeOutDir"])
      expect(yield* project.tree(".")).toEqual(before)
    })
  }

  test("gives the same app when the workflows are called one by one", function* () {
    const project = yield* sandbox(one)
    yield* Effect.gen(function* () {
      const named = yield* Bx.resolveNames(yield* Bx.parse(yield* Bx.scan))
      const skills = yield* Bx.checkDuplicates(named)
      const changes = [yield* Bx.cleanTarget(named), yield* Bx.copyTree(named), yield* Bx.writeConfig(skills)]
      expect(yield* project.has(".build/app")).toBe(false)
      yield* Bx.publish(changes)
    }).pipe(Effect.provide(Bx.projectLayer({ root: project.root })))
    yield* project.expectClean()
  })

  test("copies only the skills that the workflows are given", function* () {
    const project = yield* sandbox({ ...one, "skills/b/SKILL.md": skill("b") })
    yield* project.builds()
    yield* Effect.gen(function* () {
      const all = yield* Bx.resolveNames(yield* Bx.parse(yield* Bx.scan))
      const named = { ...all, skills: all.skills.slice(1) }
      yield* Bx.publish([
        yield* Bx.cleanTarget(named),
        yield* Bx.copyTree(named),
        yield* Bx.writeConfig(yield* Bx.checkDuplicates(named))
      ])
    }).pipe(Effect.provide(Bx.projectLayer({ root: project.root })))
    yield* project.expectClean({ skills: { exclude: ["a"] } })
  })
})

onEachDisk("near misses", (test) => {
  test("of a skill are pointed out, and links that git saved as text are refused", function* () {
    const project = yield* sandbox({
      ...one,
      "skills/review.md": skill("review"),
      "skills/b/SKILL.md.txt": "",
      "skills/c/c.md": skill("c"),
      "skills/README.md": "# Ours"
    })
    yield* project.fs.makeDirectory(project.at("skills/submodule"))
    expect((yield* project.builds()).warnings.map(({ _tag, file }) => `${_tag} ${file}`).toSorted()).toEqual(
      ["b/SKILL.md.txt", "c/c.md", "review.md", "submodule"].map((file) => `AlmostASkill skills/${file}`)
    )
    yield* project.write({ "skills/d/SKILL.md": "../a/SKILL.md", "skills/e": "../lib/e", "skills/f": "a" })
    expect((yield* project.errors()).map(({ _tag, target }) => `${_tag} ${target}`)).toEqual(
      ["../lib/e", "a", "../a/SKILL.md"].map((target) => `LinkSavedAsText ${target}`)
    )
  })

  test("of a skills folder, and of an excluded name, get a suggestion", function* () {
    const project = yield* sandbox({ ".claude/skills/internal/SKILL.md": skill("internal") })
    expect((yield* project.builds()).warnings).toMatchObject([{ _tag: "NoSkills", files: [".claude/skills"] }])
    const { warnings } = yield* project.builds({ skills: { dirs: [".claude/skills"], exclude: ["intrenal", "*.log"] } })
    expect(warnings).toMatchObject([{ _tag: "UnmatchedExclude", message: expect.stringContaining('"internal"') }])
  })

  test("shadow nothing: a skill that is reached twice, and one that has lost itself", function* () {
    const project = yield* sandbox({ ...one, "two/y/SKILL.md": skill("a"), "three/y/SKILL.md": skill("y") })
    yield* project.link("three/a", "../skills/a")
    expect((yield* project.builds({ skills: { dirs: ["skills", "two", "three"] } })).warnings).toMatchObject([
      { _tag: "SkillShadowed", file: "two/y/SKILL.md" }
    ])
    expect((yield* project.catalog).map(({ name }) => name)).toEqual(["a", "y"])
  })
})

onEachDisk("the app", (test) => {
  test("has its wiring, the user's own handler and ColdBox settings, and hides a skill from the model", function* () {
    const project = yield* sandbox({
      "skills/a/SKILL.md": "---\ndescription: D\ndisable-model-invocation: true\n---\n",
      "app/handlers/Chat.bx": "mine"
    })
    yield* project.builds({ name: '"MODULE_SETTINGS"', coldbox: { defaultEvent: "home.index" } })
    expect(yield* project.tree(".build/app")).toMatchObject({
      "handlers/Chat.bx": "-mine",
      "bxagents/Agents.bx": expect.stringContaining("readSkillFile"),
      "bxagents/Tool.bx": expect.stringContaining("doInvoke")
    })
    expect(yield* project.read(".build/app/config/ColdBox.bx")).toContain(
      '{ appName : """MODULE_SETTINGS""", "defaultEvent" : "home.index" }'
    )
    expect(yield* project.catalog).toMatchObject([{ hidden: true }])
  })

  test("has a mark that changes when it does, and is absent with app: false", function* () {
    const project = yield* sandbox(one)
    const marks = yield* Effect.forEach([{}, { ".build/.bxagents/published": "" }, { "tools/T.bx": "" }], (files) =>
      Effect.all([project.write(files), project.builds(), project.read(".build/.bxagents/published")])
    )
    expect(marks.map(([, , mark]) => mark === marks[0][2])).toEqual([true, true, false])
    yield* project.write({ "tools/a.b.bx": "", "skills/b\\c/SKILL.md": skill("b") })
    expect(tagsOf(yield* project.errors())).toEqual(["InvalidSkillPath", "InvalidToolPath"])
    yield* project.builds({ app: false })
    expect(yield* project.tree(".build")).toEqual({})
  })
})

onEachDisk("check", (test) => {
  test("warns of each rule and each dead link, and writes nothing", function* () {
    const project = yield* sandbox({
      "skills/Bad/SKILL.md": `---\nname: Other_Name\ndescription: ${"x".repeat(1025)}\nlicense: [a]\n---\n`,
      "skills/nameless/SKILL.md": `---\ndescription: ${"🙂".repeat(1024)}\n---\n`,
      "skills/a/SKILL.md": skill(
        "a",
        "[ok](ok%20file.md#top) `[code](x.md)`\n[gone](gone.md)\n\n![hidden](.logo.png)\n"
      ),
      "skills/a/ok file.md": "",
      "skills/a/.logo.png": ""
    })
    const { warnings } = yield* project.check()
    expect(warnings.map(({ _tag, line }) => `${_tag} ${line}`).toSorted()).toEqual([
      "BrokenLink 6",
      "FieldTooLong 3",
      "InvalidField 4",
      "InvalidSkillName 2",
      "LinkNotCopied 8",
      "MissingName undefined",
      "NameUnlikeFolder 2"
    ])
    expect(tagsOf((yield* project.check({ ignoreWarnings: ["BrokenLink"] })).warnings)).not.toContain("BrokenLink")
    expect(yield* project.has(".build")).toBe(false)
  })

  test("takes names in any script, and notices slips in keys, placeholders, links in HTML and a heavy catalog", function* () {
    const heavy = Array.from({ length: 80 }, (_, at) => [
      `skills/s${at}/SKILL.md`,
      `---\nname: s${at}\ndescription: ${"x".repeat(1000)}\n---\n`
    ])
    const project = yield* sandbox({
      ...Object.fromEntries(heavy),
      "skills/翻訳/SKILL.md": skill("翻訳", "Write the instructions here."),
      "skills/a/SKILL.md":
        "---\nname: a\ndescription: D\nlicence: MIT\nallowed_tools: Read\nmodel: x\nallowed-tools: [Read]\n---\n",
      "skills/a/ref/g.md":
        '[^1]: Smith2020\n\nSee[^1] <!-- <a href="no.md"> -->\n\n<p>\n<img alt="" src="gone.png"> <a href="ref/g.md">\n',
      "app/public/.well-known/x": ""
    })
    const { warnings } = yield* project.check()
    expect(warnings.map(({ _tag, line = "" }) => _tag + line).toSorted()).toEqual([
      "BrokenLink6",
      "DotNameSkipped",
      "InvalidField7",
      "LargeCatalog",
      "MisspeltField4",
      "MisspeltField5",
      "PlaceholderText"
    ])
  })

  test("runs only the steps that are checks", function* () {
    const project = yield* sandbox(one)
    const steps = ["policy", "other"].map((name) =>
      Bx.defineStep({ name, check: name === "policy", run: () => Effect.fail(name) })
    )
    expect((yield* project.check({ steps })).errors).toMatchObject([{ step: "policy", cause: "policy" }])
  })
})

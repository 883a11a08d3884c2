/** Nothing leaks into the app, and nothing of the user's is lost. */
import { expect } from "@effect/vitest"
import { clean, defineStep, defineTransform, fromEnv } from "bxagents"
import { Data, Effect } from "effect"
import { onEachDisk, sandbox, skill, tagsOf, writeFile } from "../support/Sandbox.ts"

const one = { "skills/a/SKILL.md": skill("a") }
const filesIn = (project, folder) =>
  Effect.map(project.tree(folder), (tree) =>
    Object.keys(tree)
      .filter((path) => tree[path] !== "Directory")
      .toSorted()
  )
const aside = (project) =>
  Effect.map(project.tree(".build/.bxagents/aside"), (tree) =>
    Object.entries(tree)
      .filter(([, kind]) => kind !== "Directory")
      .map(([path, text]) => `${path} ${text}`)
      .toSorted()
  )

onEachDisk("what is copied", (test) => {
  test("leaves out what git ignores, with one warning that stays while nothing changes", function* () {
    const project = yield* sandbox({
      ...one,
      ".gitignore": "*.pem\nnode_modules/\n",
      "skills/a/k.pem": "",
      "skills/a/node_modules/m": "",
      "skills/a/env/pyvenv.cfg": "",
      "skills/a/__pycache__/x": "",
      "app/public/k.pem": ""
    })
    for (const { warnings } of yield* Effect.replicateEffect(project.builds(), 2)) {
      expect(warnings).toMatchObject([
        { _tag: "IgnoredFilesSkipped", files: ["skills/a/k.pem", "skills/a/node_modules", "app/public/k.pem"] }
      ])
    }
    expect([yield* filesIn(project, ".build/app/skills"), yield* project.has(".build/app/public/k.pem")]).toEqual([
      ["a/SKILL.md"],
      false
    ])
  })

  test("takes installed skills under their own rules, also in categories", function* () {
    const project = yield* sandbox({
      ".gitignore": "vendor/\nscratch/\n*.json\n",
      "skills/vendor/db/SKILL.md": skill("db"),
      "skills/vendor/db/data.json": "",
      "skills/vendor/db/.gitignore": "token\n",
      "skills/vendor/db/token": "",
      "skills/vendor/notes": "",
      "skills/scratch/x/y": ""
    })
    yield* project.builds({ skills: { nested: true } })
    expect(Object.keys(yield* project.tree(".build/app/skills")).toSorted()).toEqual([
      "vendor",
      "vendor/db",
      "vendor/db/SKILL.md",
      "vendor/db/data.json"
    ])
  })

  test("admits through alsoCopy no more than it names", function* () {
    const project = yield* sandbox({
      ".gitignore": "dist\ntmp\n",
      "app/dist/deep/a.js": "",
      "app/dist/key": "",
      "app/tmp/x/y": "",
      "app/.well-known/a": "",
      "app/.well-known/.env": ""
    })
    yield* project.builds({ alsoCopy: ["app/**/*.js", "app/.well-known"] })
    expect((yield* filesIn(project, ".build/app")).filter((path) => /dist|well/.test(path))).toEqual([
      ".well-known/a",
      "dist/deep/a.js"
    ])
    expect(yield* project.has(".build/app/tmp")).toBe(false)
  })

  test("follows a link to an ignored path only into an installed skill, a package or allowLinksTo", function* () {
    const project = yield* sandbox({
      ...one,
      ".gitignore": "secrets/\nvendor/\nnode_modules/\n*.key\n",
      "secrets/x": "",
      "vendor/b/SKILL.md": skill("b"),
      "node_modules/p/x": "",
      "skills/a/own.key": ""
    })
    for (const [file, target] of Object.entries({
      "a/s": "../../secrets",
      "a/k": "own.key",
      "a/p": "../../node_modules/p",
      b: "../vendor/b"
    }))
      yield* project.link(`skills/${file}`, target)
    expect(yield* project.errors()).toMatchObject([
      { file: "skills/a/k", reason: "ignored" },
      { file: "skills/a/s", reason: "ignored" }
    ])
    yield* project.remove("skills/a/k")
    yield* project.builds({ allowLinksTo: ["secrets"] })
    expect(yield* filesIn(project, ".build/app/skills")).toEqual(["a/SKILL.md", "a/p/x", "a/s/x", "b/SKILL.md"])
  })

  test("keeps a private file or folder private, and follows a change of mode both ways", function* () {
    const project = yield* sandbox({ ...one, "skills/a/d/f": "" })
    const others = (path) => Effect.map(project.fs.stat(project.at(path)), ({ mode }) => mode & 0o044)
    for (const [folder, file] of [
      [0o700, 0o600],
      [0o755, 0o644],
      [0o750, 0o640]
    ]) {
      yield* Effect.all([
        project.fs.chmod(project.at("skills/a/d"), folder),
        project.fs.chmod(project.at("skills/a/d/f"), file)
      ])
      yield* project.builds()
      expect(yield* Effect.forEach(["d", "d/f"], (path) => others(`.build/app/skills/a/${path}`))).toEqual([
        folder & 0o044,
        file & 0o044
      ])
    }
  })
})

onEachDisk("bxagents' own folders", (test) => {
  test("are closed to others where they may hold what a private folder guards", function* () {
    const project = yield* sandbox({ ...one, "skills/a/notes.md": "private" })
    yield* project.fs.chmod(project.at("skills/a"), 0o700)
    const open = Effect.gen(function* () {
      const names = yield* project.fs.readDirectory(project.at(".build/.bxagents"))
      const infos = yield* Effect.forEach(names, (name) => project.fs.stat(project.at(`.build/.bxagents/${name}`)))
      return names.filter((_, at) => infos[at].type === "Directory" && (infos[at].mode & 0o011) !== 0)
    })
    yield* project.builds()
    const ofTheApp = yield* open
    let meanwhile
    const run = () => Effect.map(open, (names) => void (meanwhile = names))
    const transform = [
      defineTransform({ name: "t", version: 1, cache: true, files: ["**/notes.md"], run: () => "new" })
    ]
    yield* project.builds({ skills: { transform }, steps: [defineStep({ name: "x", after: ["scan"], run })] })
    expect([ofTheApp.length, meanwhile, yield* open]).toEqual([1, ofTheApp, ofTheApp])
  })
})

onEachDisk("secrets", (test) => {
  test("are refused as settings, and named with fromEnv instead", function* () {
    const project = yield* sandbox()
    const errors = yield* project.errors({
      moduleSettings: { bxai: { API_KEY: "made-up", maxTokens: "5" }, db: [{ dbPassword: "made-up" }] },
      coldbox: { reinitPassword: "made-up" }
    })
    expect(errors.map(({ key }) => key)).toEqual([
      "coldbox.reinitPassword",
      "moduleSettings.bxai.API_KEY",
      "moduleSettings.db[0].dbPassword"
    ])
    expect(JSON.stringify(errors)).not.toContain("made-up")
    yield* project.builds({ moduleSettings: { bxai: { apiKey: fromEnv("KEY", '#"') } } })
    expect(yield* project.read(".build/app/config/ColdBox.bx")).toContain(
      '"apiKey" : getSystemSetting( "KEY", "##""" )'
    )
  })

  test("are masked within typed errors and warnings, which keep their class", function* () {
    class Refused extends Data.TaggedError("Refused") {}
    const project = yield* sandbox()
    const environment = { A_TOKEN: "made-up", LONG: "sixteen-letters!", MODE: "production" }
    const run = ({ env, warn }) => (
      warn(Object.values(env).join()),
      Effect.fail(new Refused({ request: { headers: [env.A_TOKEN] } }))
    )
    const { errors, warnings } = yield* project.attempt(
      { steps: [defineStep({ name: "x", passEnv: ["A_*"], env: ["LONG", "MODE"], run })] },
      { environment }
    )
    expect([warnings[0].message, errors[0].cause.request, errors[0].cause instanceof Refused]).toEqual([
      "$A_TOKEN,$LONG,production",
      { headers: ["$A_TOKEN"] },
      true
    ])
  })
})

onEachDisk("the outDir", (test) => {
  test("sets aside what no build wrote, equal bytes from one path only once", function* () {
    const project = yield* sandbox(one)
    yield* project.builds()
    for (const text of ["mine", "mine", "other"]) {
      yield* project.write({ ".build/app/skills/a/SKILL.md": text, ".build/app/uploads/c": "upload" })
      expect((yield* project.builds({}, { force: text === "other" })).warnings).toMatchObject([
        { _tag: "SetAside", message: expect.stringMatching(/holds \d+ B.*preserve/) }
      ])
    }
    expect(yield* aside(project)).toEqual([
      "1/app/skills/a/SKILL.md -mine",
      "1/app/uploads/c -upload",
      "2/app/skills/a/SKILL.md -other"
    ])
    yield* project.expectClean()
  })

  test("knows what builds wrote without the state, and takes over an outDir that has no record", function* () {
    const project = yield* sandbox({ ...one, "skills/a/r": "1" })
    yield* project.builds()
    const after = (lost, files) =>
      Effect.all([project.remove(`.build/.bxagents/${lost}`), project.write(files)]).pipe(
        Effect.andThen(project.builds()),
        Effect.andThen(aside(project))
      )
    expect(yield* after("state", { "skills/a/r": "2" })).toEqual([])
    expect(yield* after("written", { "skills/a/r": "3" })).toEqual(["1/app/skills/a/r -2"])
    expect(yield* after("state", { "skills/a/SKILL.md": skill("a", "New.") })).toHaveLength(1)
  })

  test("never looks at what is preserved, nor at dot names that no step wrote", function* () {
    const project = yield* sandbox({ ...one, ".build/.git/HEAD": "mine" })
    const config = { preserve: ["app/data/logs/"] }
    const marking = defineStep({
      name: "x",
      outputs: [".nojekyll"],
      run: ({ out }) => writeFile(`${out}/.nojekyll`, "")
    })
    yield* project.builds({ ...config, steps: [marking] })
    yield* project.write({ ".build/app/data/logs/a": "mine" })
    expect(yield* project.builds(config)).toMatchObject({ removed: 1, warnings: [] })
    yield* project.write({ ".build/.nojekyll": "" })
    expect(yield* project.builds(config)).toMatchObject({ written: 0, removed: 0 })
    yield* project.write({ "app/data/logs/seed": "" })
    expect(tagsOf(yield* project.errors(config))).toEqual(["OutputConflict"])
    expect(yield* project.tree(".build")).toMatchObject({
      ".git/HEAD": "-mine",
      ".nojekyll": "-",
      "app/data/logs/a": "-mine"
    })
  })

  test("is cleaned of what builds wrote, and of the rest only by force", function* () {
    const project = yield* sandbox(one)
    const config = { root: project.root, preserve: ["app/logs"] }
    yield* project.builds(config)
    yield* project.write({ ".build/stray": "mine" })
    yield* project.builds(config)
    yield* project.write({ ".build/app/logs/a": "mine", ".build/app/skills/a/SKILL.md": "mine" })
    expect(tagsOf((yield* clean(config)).warnings)).toEqual(["FilesKept", "SetAside"])
    expect([yield* filesIn(project, ".build"), yield* aside(project)]).toEqual([
      ["app/logs/a", "app/skills/a/SKILL.md"],
      ["1/stray -mine"]
    ])
    yield* clean(config, { force: true })
    expect(yield* project.has(".build")).toBe(false)
  })
})

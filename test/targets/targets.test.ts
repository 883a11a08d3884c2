import { execFileSync } from "node:child_process"
import { expect } from "@effect/vitest"
import { findLeaks } from "bxagents"
import { layer } from "bxagents/node"
import { agentFolders, archives, plugin, wellKnown } from "bxagents/targets"
import { Effect } from "effect"
import { it } from "vitest"
import { onEachDisk, sandbox, skill, stepOf, tagsOf, testOn } from "../support/Sandbox.ts"

const two = {
  "skills/a/SKILL.md": skill("a"),
  "skills/group/x/skill.md": `\uFEFF${skill("b")}`,
  "skills/group/x/run.sh": ""
}
const config = (...steps) => ({ app: false, skills: { nested: true }, steps })
const token = ["gh", "p_", "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1z2A"].join("")

onEachDisk("targets", (test) => {
  test("can be used twice, and one that leaves the config takes only its own files along", function* () {
    const project = yield* sandbox(two)
    const only = (name) => agentFolders({ dirs: [`.for-${name}`], filter: (given) => given.name === name })
    const present = Effect.forEach([".for-a/a", ".for-a/b", ".for-b/a", ".for-b/b"], project.has)
    yield* project.builds(config(only("a"), only("b")))
    expect(yield* present).toEqual([true, false, false, true])
    yield* project.builds(config(only("b")))
    expect(yield* present).toEqual([false, false, false, true])
  })

  test("give each skill flat, under its name and in the portable form", function* () {
    const project = yield* sandbox({
      ...two,
      "package.json": '{ "name": "@acme/ours", "version": "1.0.0", "author": "Acme <a@example.com>" }'
    })
    yield* project.builds(config(agentFolders(), wellKnown(), plugin()))
    const expected = {
      a: "Directory",
      "a/SKILL.md": `-${skill("a")}`,
      b: "Directory",
      "b/SKILL.md": `-${skill("b")}`,
      "b/run.sh": "-"
    }
    for (const folder of [".agents/skills", ".claude/skills", ".build/plugin/skills", ".build/site/.well-known/skills"])
      expect(yield* project.tree(folder)).toMatchObject(expected)
    expect(JSON.parse(yield* project.read(".build/plugin/.claude-plugin/marketplace.json"))).toMatchObject({
      name: "ours",
      owner: { name: "Acme" },
      plugins: [{ source: "./" }]
    })
  })

  test("land elsewhere, and in the app as gates", function* () {
    const project = yield* sandbox(two)
    const steps = [
      wellKnown({ dir: "app/public" }),
      archives({ dir: "uploads", inProject: true, filter: ({ name }) => name === "a" }),
      archives()
    ]
    yield* project.builds({ skills: { nested: true }, steps })
    expect([
      yield* project.has(".build/app/public/.well-known/agent-skills/index.json"),
      Object.keys(yield* project.tree("uploads"))
    ]).toEqual([true, ["a.zip"]])
    yield* project.write({ "skills/a/r.md": "" })
    expect(stepOf(yield* project.builds({ skills: { nested: true }, steps }), "archives").items).toMatchObject({
      ran: 1,
      fresh: 1
    })
  })

  test("refuse what an upload may not hold, and leaks that are not allowed", function* () {
    const project = yield* sandbox({
      "skills/claude-x/SKILL.md": skill("claude-x"),
      "skills/b/SKILL.md": skill("b", "[up](../shared/x.md)"),
      "skills/b/in/SKILL.md": "",
      "skills/c/SKILL.md": skill("c"),
      "skills/c/e.sh": `\n${token}`
    })
    expect((yield* project.errors(config(archives()))).map(({ _tag, file }) => `${_tag} ${file}`)).toEqual([
      "NotPortable skills/b/SKILL.md",
      "SecretFound skills/c/e.sh",
      "NotPortable skills/claude-x/SKILL.md"
    ])
    expect(tagsOf((yield* project.builds(config(agentFolders({ allow: ["c/*.sh"] })))).warnings)).toEqual([
      "LinkNotCopied"
    ])
    expect((yield* project.check()).warnings).toContainEqual(
      expect.objectContaining({ _tag: "SecretFound", file: "skills/c/e.sh", line: 2 })
    )
  })
})

testOn(layer)("an archive unpacks with its modes, and has the same bytes in any time zone", function* () {
  const project = yield* sandbox(two)
  yield* project.fs.chmod(project.at("skills/group/x/run.sh"), 0o755)
  const inZone = Effect.fnUntraced(function* (zone) {
    const before = process.env.TZ
    yield* Effect.addFinalizer(() =>
      Effect.sync(() => (before === undefined ? delete process.env.TZ : (process.env.TZ = before)))
    )
    process.env.TZ = zone
    yield* project.builds(config(archives()), { force: true })
    return yield* project.fs.readFile(project.at(".build/archives/b.zip"))
  }, Effect.scoped)
  expect(yield* inZone("Asia/Tokyo")).toEqual(yield* inZone("America/Los_Angeles"))
  execFileSync("unzip", ["-q", ".build/archives/b.zip", "-d", "unpacked"], { cwd: project.root })
  expect(yield* project.tree("unpacked")).toEqual({ b: "Directory", "b/SKILL.md": `-${skill("b")}`, "b/run.sh": "x" })
})

it.each([
  ["a token", `a\r\nb ${token}`, ["SecretFound 2"]],
  ["a private key", `${["-----BEGIN RSA", "PRIVATE KEY-----"].join(" ")}\n${"MIIE".repeat(16)}`, ["SecretFound 1"]],
  [
    "a key's heading, an example key and a placeholder",
    `-----BEGIN PRIVATE KEY-----\n…\nAKIAIOSFODNN7EXAMPLE ghp_${"x".repeat(36)}`,
    []
  ],
  ["tag characters and a reordering mark", "a\u{E0041}\u{E0042}\nb\u202E", ["HiddenText 1", "HiddenText 2"]],
  ["England's flag", "\u{1F3F4}\u{E0067}\u{E0062}\u{E0065}\u{E006E}\u{E0067}\u{E007F}", []],
  ["text that is dressed as a flag", `\u{1F3F4}${"\u{E0067}".repeat(9)}\u{E007F}`, ["HiddenText 1"]]
])("leaks: %s", (_, text, expected) => {
  expect(findLeaks("f", Buffer.from(text)).map(({ _tag, line }) => `${_tag} ${line}`)).toEqual(expected)
})

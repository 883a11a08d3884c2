import { expect } from "@effect/vitest"
import { builtin, defineStep } from "bxagents"
import { Deferred, Effect, Fiber, FileSystem } from "effect"
import { onEachDisk, sandbox, skill, stepOf, tagsOf } from "../support/Sandbox.ts"

const three = Object.fromEntries([..."abc"].map((name) => [`skills/${name}/SKILL.md`, skill(name)]))
const each = (run, more = {}) =>
  defineStep({ name: "x", version: 1, each: builtin.skillContents, outputs: ["x/"], run, ...more })
const counts = (report) =>
  Object.fromEntries(Object.entries(stepOf(report, "x").items).filter(([, count]) => count > 0))

onEachDisk("each", (test) => {
  test("runs what changed, restores what it has seen, and drops a vanished item's files", function* () {
    const project = yield* sandbox({ ...three, "skills/a/r.md": "r" })
    const copying = each(
      ({ files, item, write }) => (files.item.forEach((file) => write(`x/${item.name}/${file.path}`, file)), item.name),
      {
        finish: ({ results, write }) => write("x/index", results.join())
      }
    )
    const after = (files) =>
      Effect.map(Effect.andThen(project.write(files), project.builds({ steps: [copying] })), counts)
    expect(yield* after({})).toEqual({ ran: 3 })
    expect(yield* after({ "skills/b/SKILL.md": skill("b", "New.") })).toEqual({ ran: 1, fresh: 2 })
    yield* project.remove("skills/c")
    yield* project.remove(".build/x/a")
    expect(yield* after({ "skills/b/SKILL.md": skill("b") })).toEqual({ restored: 1, fresh: 1 })
    expect(yield* project.tree(".build/x")).toEqual({ ...(yield* project.tree("skills")), index: "-a,b" })
  })

  test("gives each skill a folder with just its published files", function* () {
    const project = yield* sandbox({ ...three, "skills/a/r.md": "", "skills/a/.env": "" })
    let seen
    const listing = each(
      ({ dirs }) =>
        FileSystem.FileSystem.use((fs) => Effect.map(fs.readDirectory(dirs.item), (names) => names.toSorted().join())),
      { outputs: [] }
    )
    yield* project.builds({
      steps: [defineStep({ name: "use", needs: { listing }, run: ({ needs }) => void (seen = needs.listing) })]
    })
    expect(seen).toEqual(["SKILL.md,r.md", "SKILL.md", "SKILL.md"])
  })

  test("keeps finished items through a failure and an interruption, without a cache", function* () {
    const project = yield* sandbox(three)
    const reached = yield* Deferred.make()
    const config = (last) => ({
      steps: [
        each(({ item, write }) => (item.name === "c" ? last : write(`x/${item.name}`, "")), {
          cache: false,
          concurrency: 1
        })
      ]
    })
    const fiber = yield* Effect.forkChild(
      project.builds(config(Effect.andThen(Deferred.succeed(reached, 1), Effect.never)))
    )
    yield* Effect.andThen(Deferred.await(reached), Fiber.interrupt(fiber))
    const failed = yield* project.attempt(config(Effect.fail("no")))
    expect([counts(failed), failed.errors]).toMatchObject([{ fresh: 2, failed: 1 }, [{ item: "c", cause: "no" }]])
    expect(counts(yield* project.builds(config(undefined)))).toEqual({ fresh: 2, ran: 1 })
    expect(Object.keys(yield* project.tree(".build/x"))).toHaveLength(2)
  })

  test("refuses a repeated key, an item without one, and two items on one path", function* () {
    const project = yield* sandbox(three)
    const numbers = defineStep({ name: "numbers", run: () => [1] })
    expect(yield* project.errors({ steps: [each(() => {}, { key: () => "same" })] })).toMatchObject([
      { step: "x", item: "same" }
    ])
    expect(yield* project.errors({ steps: [each(() => {}, { each: numbers })] })).toMatchObject([
      { message: expect.stringContaining("no key") }
    ])
    const clashing = { steps: [each(({ item, write }) => write(`x/${item.name === "b" ? "b" : "same"}`, ""))] }
    for (const errors of yield* Effect.replicateEffect(project.errors(clashing), 2)) {
      expect(errors).toMatchObject([{ _tag: "OutputConflict", owners: ['step "x" for a', 'step "x" for c'] }])
    }
  })

  test("times and retries each item on its own, in a new folder and without the last try's warnings", function* () {
    const project = yield* sandbox(three)
    const tries = []
    const run = ({ item, warn, write }) => {
      const isFirst = !tries.includes(item.name)
      tries.push(item.name)
      if (item.name !== "b" || !isFirst) return write(`x/${item.name}`, "")
      write("x/half", "")
      warn("Half done.")
      return Effect.never
    }
    const { warnings } = yield* project.builds({ steps: [each(run, { timeout: "200 millis", retry: 1 })] })
    expect([tries.toSorted().join(""), warnings, Object.keys(yield* project.tree(".build/x")).toSorted()]).toEqual([
      "abbc",
      [],
      ["a", "b", "c"]
    ])
  })

  test("with gate: false lets the app through, and keeps its last outputs when it fails", function* () {
    const project = yield* sandbox(three)
    const steps = [
      each(({ item, write }) => (item.body === "Bad" ? Effect.fail("no") : write(`x/${item.name}`, "")), {
        gate: false
      })
    ]
    yield* project.builds({ steps })
    yield* project.write({ "skills/d/SKILL.md": skill("d", "Bad") })
    expect(tagsOf(yield* project.errors({ steps }))).toEqual(["StepFailed"])
    expect([(yield* project.catalog).length, Object.keys(yield* project.tree(".build/x")).length]).toEqual([4, 3])
  })
})

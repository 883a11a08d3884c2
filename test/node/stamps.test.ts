/** Rebuilds that rely on stamps. The clock is set ahead, so that every stamp settles at once. */
import { statSync, writeFileSync } from "node:fs"
import { afterEach, beforeEach, expect, vi } from "@effect/vitest"
import { builtin } from "bxagents"
import { layer } from "bxagents/node"
import { Effect } from "effect"
import { Tuning } from "../../src/disk/Platform.ts"
import { hasSettled } from "../../src/disk/Stamp.ts"
import { Watcher } from "../../src/disk/Watcher.ts"
import { sandbox, skill, testOn } from "../support/Sandbox.ts"

const test = testOn(layer)

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_600_000 }))
afterEach(() => void vi.useRealTimers())

/** The files that a build reads, apart from its state, and the folders that it lists. */
const touchedBy = Effect.fnUntraced(function* (project) {
  const touched = []
  const note = (path) => /skills/.test(path) && touched.push(path.slice(project.root.length + 1))
  const tuning = yield* Tuning
  const disk = (...args) => {
    const real = tuning.disk(...args)
    return {
      ...real,
      list: (path) => (note(path), real.list(path)),
      read: (files, use) => (files.forEach(({ path }) => note(path)), real.read(files, use))
    }
  }
  yield* Effect.provideService(project.builds(), Tuning, { ...tuning, disk })
  return touched
})

/** Rewrites a file with its size and mtime kept, in a later clock tick than its last change. */
const disguise = Effect.fnUntraced(function* (project, file, text) {
  const { ctimeMs } = statSync(project.at(file))
  while (statSync(project.at(file)).ctimeMs === ctimeMs) {
    yield* project.write({ [file]: text })
    yield* project.fs.utimes(project.at(file), 1e9, 1e9)
  }
})

const settled = Effect.gen(function* () {
  const project = yield* sandbox({
    "skills/a/SKILL.md": skill("a"),
    "skills/b/SKILL.md": skill("b"),
    "skills/b/ref/r.md": ""
  })
  yield* project.builds()
  for (const folder of ["", ".build/app/"]) yield* project.fs.utimes(project.at(`${folder}skills/a/SKILL.md`), 1e9, 1e9)
  yield* project.builds()
  return project
})

test("warnings come in the order of their files, whichever were read again", function* () {
  const each = (name, more = "") => ({
    [`skills/${name}/SKILL.md`]: skill(name, `[x](no.md) \u{E0049}\u{E0067}\n${more}`),
    [`skills/${name}-too/${name}-too.md`]: skill(`${name}-too`, more)
  })
  const project = yield* sandbox({ ...each("a"), ...each("b") })
  const config = { steps: [builtin.lint] }
  const { warnings } = yield* project.builds(config)
  yield* project.write(each("b", "More.\n"))
  expect((yield* project.builds(config)).warnings).toEqual(warnings)
  expect(warnings).toHaveLength(6)
})

test("a no-op reads and lists nothing", function* () {
  expect(yield* touchedBy(yield* settled)).toEqual([])
})

test("one edit reads one file and lists nothing, even with its size and mtime kept", function* () {
  const project = yield* settled
  yield* disguise(project, "skills/a/SKILL.md", skill("z"))
  expect(yield* touchedBy(project)).toEqual(["skills/a/SKILL.md"])
  yield* project.expectClean()
})

test("a new file is found by listing its folder alone", function* () {
  const project = yield* settled
  // This waits for the next clock tick.
  yield* disguise(project, "skills/b/SKILL.md", skill("b"))
  yield* project.builds()
  yield* project.write({ "skills/b/ref/new.md": "" })
  expect(yield* touchedBy(project)).toEqual(["skills/b/ref", "skills/b/ref/new.md"])
  yield* project.expectClean()
})

test("a change just before the watcher comes to its folder is not lost", function* () {
  const project = yield* settled
  yield* disguise(project, "skills/b/SKILL.md", skill("b"))
  const followed = new Set()
  const folder = (_reader, path) => {
    followed.add(path)
    if (path === project.at("skills/a")) {
      writeFileSync(`${path}/SKILL.md`, skill("z"))
      writeFileSync(`${path}/new.md`, "")
    }
  }
  const watcher = { path: () => {}, folder, covers: (_reader, path) => followed.has(path) }
  expect((yield* Effect.provideService(project.builds(), Watcher, watcher)).written).toBe(3)
  yield* project.expectClean()
})

test("an output edited with its size and mtime kept is repaired", function* () {
  const project = yield* settled
  yield* disguise(project, ".build/app/skills/a/SKILL.md", skill("z"))
  expect((yield* project.builds()).written).toBe(1)
  yield* project.expectClean()
})

test("a stamp from the tick of the last change proves nothing", function* () {
  const now = yield* Effect.sync(() => Math.floor(Date.now() / 1000) * 1000)
  expect([now - 10.5, now - 30.5, now - 1000, now - 3000, 0].map((ctime) => hasSettled(ctime, now))).toEqual([
    false,
    true,
    false,
    true,
    false
  ])
})

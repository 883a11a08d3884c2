/** A throwaway project on whichever FileSystem is provided. */
import { describe, expect, it } from "@effect/vitest"
import { build, check } from "bxagents"
import * as Memory from "bxagents/memory"
import { layer as tuned } from "bxagents/node"
import { Effect, FileSystem, Path } from "effect"

export const skill = (name, body = "Body.\n") => `---\nname: ${name}\ndescription: About ${name}.\n---\n${body}`
export const tagsOf = (problems) => problems.map(({ _tag }) => _tag).toSorted()
export const stepOf = (report, name) => report.steps.find((step) => step.name === name)
export const thatRan = (report) => report.steps.filter(({ status }) => status === "ran").map(({ name }) => name)

export const reportOf = (run) => Effect.catchTag(run, "BuildFailed", ({ report }) => Effect.succeed(report))

export const writeFile = Effect.fnUntraced(function* (file, content) {
  const fs = yield* FileSystem.FileSystem
  yield* fs.makeDirectory((yield* Path.Path).dirname(file), { recursive: true })
  yield* fs.writeFile(file, Buffer.from(content))
})

export const sandbox = Effect.fnUntraced(function* (files = {}) {
  const fs = yield* FileSystem.FileSystem
  const path = yield* Path.Path
  const root = path.join(yield* fs.realPath(yield* fs.makeTempDirectoryScoped()), "project")
  const at = (file) => path.join(root, file)
  const write = (more) => Effect.forEach(Object.entries(more), ([file, content]) => writeFile(at(file), content))
  const read = (file) => fs.readFileString(at(file))

  /** Each path below a folder, with its kind, its executable bit and its content. */
  const tree = Effect.fnUntraced(function* (folder, prefix = "", found = {}) {
    for (const name of yield* Effect.orElseSucceed(fs.readDirectory(at(folder)), () => [])) {
      if (name === ".bxagents") continue
      const { mode, type } = yield* fs.lstat(at(`${folder}/${name}`))
      found[prefix + name] = type === "File" ? `${mode & 0o100 ? "x" : "-"}${yield* read(`${folder}/${name}`)}` : type
      if (type === "Directory") yield* tree(`${folder}/${name}`, `${prefix}${name}/`, found)
    }
    return found
  })

  const attempt = (config = {}, options = {}) => reportOf(build({ root, ...config }, { environment: {}, ...options }))
  const builds = (config, options) =>
    Effect.tap(attempt(config, options), ({ errors }) => Effect.sync(() => expect(errors).toEqual([])))

  yield* fs.makeDirectory(root)
  yield* write(files)
  return {
    fs,
    root,
    at,
    write,
    read,
    tree,
    attempt,
    builds,
    check: (config = {}) => reportOf(check({ root, ...config })),
    has: (file) => fs.exists(at(file)),
    remove: (file) => fs.remove(at(file), { recursive: true, force: true }),
    link: (file, target) =>
      Effect.andThen(fs.makeDirectory(path.dirname(at(file)), { recursive: true }), fs.symlink(target, at(file))),
    catalog: Effect.map(read(".build/app/config/skills.json"), JSON.parse),
    errors: (config, options) => Effect.map(attempt(config, options), ({ errors }) => errors),
    /** The outDir must hold what a build from nothing gives. */
    expectClean: Effect.fnUntraced(function* (config = {}, options = {}) {
      yield* builds({ ...config, outDir: "../clean" }, options)
      expect(yield* tree(".build")).toEqual(yield* tree("../clean"))
      yield* fs.remove(at("../clean"), { recursive: true })
    })
  }
})

export const disks = { "the real disk": tuned, memory: Memory.layer }

/** Declares a test whose body is a generator. */
export const testOn = (layer) => (title, body) =>
  it.live(title, () => Effect.provide(Effect.scoped(Effect.gen(body)), layer))

export const onEachDisk = (title, declare) => {
  for (const [name, layer] of Object.entries(disks)) describe(`${title}, on ${name}`, () => declare(testOn(layer)))
}

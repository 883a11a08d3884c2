/** A disk in memory, for tests of builds and steps. It has no process spawner, so `command` steps cannot run on it. */
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import * as Path from "effect/Path"
import { Volume } from "memfs"
import { Queues } from "../disk/Lock.ts"
import * as MemoryFileSystem from "./MemoryFileSystem.ts"

/** memfs asks for these ids on every access, and each answer of the real process is a system call. */
const withFixedIds = () => {
  const [uid, gid] = [process.getuid?.() ?? 0, process.getgid?.() ?? 0]
  const { cwd, emitWarning, env, platform } = process
  return { cwd, emitWarning, env, platform, getuid: () => uid, getgid: () => gid }
}

/**
 * Starts with these files, by absolute path. Each build of the layer is a new disk, with locks of its own.
 *
 * @example
 * ```ts
 * import { build } from "bxagents"
 * import { layerWith } from "bxagents/memory"
 * import { Effect } from "effect"
 *
 * export const report = Effect.provide(build({ root: "/p" }), layerWith({ "/p/skills/a/SKILL.md": "Hello." }))
 * ```
 */
export const layerWith = (
  files: Readonly<Record<string, string | Uint8Array>>
): Layer.Layer<FileSystem.FileSystem | Path.Path> => {
  const make = Effect.sync(() => {
    const contents = Object.entries(files).map(([path, content]) => [path, Buffer.from(content)] as const)
    const json = { "/tmp": null, ...Object.fromEntries(contents) }
    return MemoryFileSystem.make(Volume.fromJSON(json, "/", { process: withFixedIds() }))
  })
  return Layer.mergeAll(
    Layer.effect(FileSystem.FileSystem, make),
    Layer.sync(Queues, () => new Map()),
    Path.layer
  )
}

/** Starts empty, but for `/tmp`. */
export const layer: Layer.Layer<FileSystem.FileSystem | Path.Path> = layerWith({})

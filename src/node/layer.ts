import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import type { NodeServices } from "@effect/platform-node/NodeServices"
import * as NodeStdio from "@effect/platform-node/NodeStdio"
import * as NodeTerminal from "@effect/platform-node/NodeTerminal"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import type * as Path from "effect/Path"
import * as Spawner from "effect/process/ChildProcessSpawner"
import type * as Scope from "effect/Scope"
import { Tuning } from "../disk/Platform.ts"
import * as NodeDisk from "./NodeDisk.ts"
import * as NodeLock from "./NodeLock.ts"

/** Node's own spawner, loaded when the first process starts. Most rebuilds start none. */
const spawner = Effect.gen(function* () {
  const services = yield* Effect.context<FileSystem.FileSystem | Path.Path | Scope.Scope>()
  const real = yield* Effect.promise(() => import("@effect/platform-node/NodeChildProcessSpawner")).pipe(
    Effect.flatMap((module) => Layer.build(module.layer)),
    Effect.map(Context.get(Spawner.ChildProcessSpawner)),
    Effect.provideContext(services),
    Effect.uninterruptible,
    Effect.cached
  )
  return Spawner.make((command) => Effect.flatMap(real, (loaded) => loaded.spawn(command)))
})

const tuning = FileSystem.FileSystem.useSync((fileSystem) => ({ fileSystem, disk: NodeDisk.make, lock: NodeLock.make }))

/** All of `NodeServices`, with direct disk calls for builds and a lock that holds across processes. */
export const layer: Layer.Layer<NodeServices> = Layer.provideMerge(
  Layer.merge(Layer.effect(Tuning, tuning), Layer.effect(Spawner.ChildProcessSpawner, spawner)),
  Layer.mergeAll(NodeFileSystem.layer, NodePath.layer, NodeStdio.layer, NodeTerminal.layer)
)

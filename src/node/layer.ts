import type { NodeServices } from "@effect/platform-node/NodeServices"
import * as NodeStdio from "@effect/platform-node/NodeStdio"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Spawner from "effect/process/ChildProcessSpawner"
import type * as Scope from "effect/Scope"
import * as Terminal from "effect/Terminal"
import { diskLayer } from "./diskLayer.ts"

/** A service that is loaded on its first use. Most rebuilds start no process and ask no question. */
const deferred = <I, S, R>(key: Context.Key<I, S>, load: () => Promise<{ readonly layer: Layer.Layer<I, never, R> }>) =>
  Effect.contextWith((services: Context.Context<R | Scope.Scope>) =>
    Effect.promise(load).pipe(
      Effect.flatMap((module) => Layer.build(module.layer)),
      Effect.map(Context.get(key)),
      Effect.provideContext(services),
      Effect.uninterruptible,
      Effect.cached
    )
  )

const spawner = Effect.map(
  deferred(Spawner.ChildProcessSpawner, () => import("@effect/platform-node/NodeChildProcessSpawner")),
  (real) => Spawner.make((command) => Effect.flatMap(real, (loaded) => loaded.spawn(command)))
)

const terminal = Effect.map(
  deferred(Terminal.Terminal, () => import("@effect/platform-node/NodeTerminal")),
  (real) =>
    Terminal.make({
      columns: Effect.flatMap(real, ({ columns }) => columns),
      rows: Effect.flatMap(real, ({ rows }) => rows),
      size: Effect.flatMap(real, ({ size }) => size),
      readInput: Effect.flatMap(real, ({ readInput }) => readInput),
      readLine: Effect.flatMap(real, ({ readLine }) => readLine),
      display: (text) => Effect.flatMap(real, ({ display }) => display(text))
    })
)

/** All of `NodeServices`, with direct disk calls for builds and a lock that holds across processes. */
export const layer: Layer.Layer<NodeServices> = Layer.mergeAll(
  Layer.effect(Spawner.ChildProcessSpawner, spawner),
  Layer.effect(Terminal.Terminal, terminal),
  NodeStdio.layer
).pipe(Layer.provideMerge(diskLayer))

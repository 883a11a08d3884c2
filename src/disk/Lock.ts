/** Makes the builds of one outDir queue. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import type { IoFailed } from "../report/Errors.ts"

export interface Request {
  /** The lock's file. */
  readonly file: string
  /** Makes the file's folder. It runs before each try, since `clean` may have removed the folder meanwhile. */
  readonly prepare: Effect.Effect<void, IoFailed>
  /** Runs once if another build has to finish first, and may refuse to wait. */
  readonly beforeWaiting: Effect.Effect<void, IoFailed>
}

/** Holds the lock until the scope closes. Gives `false` if other processes are not kept out. */
export type Lock = (request: Request) => Effect.Effect<boolean, IoFailed, Scope.Scope>

type Queues = Map<string, { readonly turn: Semaphore.Semaphore; builds: number }>

/** The builds of this process that hold or wait for each lock. A disk in memory provides its own. */
export const Queues: Context.Reference<Queues> = Context.Reference<Queues>("bxagents/disk/Lock/Queues", {
  defaultValue: () => new Map()
})

export const withinProcess: Lock = Effect.fnUntraced(function* ({ beforeWaiting, file, prepare }) {
  const queues = yield* Queues
  const { builds, turn } = yield* Effect.acquireRelease(
    Effect.sync(() => {
      const queue = queues.get(file) ?? { turn: Semaphore.makeUnsafe(1), builds: 0 }
      queues.set(file, queue)
      queue.builds++
      return queue
    }),
    (queue) => Effect.sync(() => --queue.builds === 0 && queues.delete(file))
  )
  if (builds > 1) yield* beforeWaiting
  yield* Semaphore.takeScoped(turn, 1)
  yield* prepare
  return false
})

/** A step's processes find the locks of the builds that they run in here. */
export const heldVariable: string = "BXAGENTS_LOCKS"

/** The same for a build that a step starts as an Effect. */
export const Held: Context.Reference<string> = Context.Reference<string>("bxagents/disk/Lock/Held", {
  defaultValue: () => ""
})

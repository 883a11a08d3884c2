import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Semaphore from "effect/Semaphore"
import type { IoFailed } from "../report/Errors.ts"

/** Holds an outDir until the scope closes. `onWait` is called if another build has to finish first. */
export type Lock = (outDir: string, onWait: () => void) => Effect.Effect<void, IoFailed, Scope.Scope>

const queues = new Map<string, { readonly turn: Semaphore.Semaphore; builds: number }>()

export const withinProcess: Lock = Effect.fnUntraced(function* (outDir, onWait) {
  const { builds, turn } = yield* Effect.acquireRelease(
    Effect.sync(() => {
      const queue = queues.get(outDir) ?? { turn: Semaphore.makeUnsafe(1), builds: 0 }
      queues.set(outDir, queue)
      queue.builds++
      return queue
    }),
    (queue) => Effect.sync(() => --queue.builds === 0 && queues.delete(outDir))
  )
  if (builds > 1) onWait()
  yield* Semaphore.takeScoped(turn, 1)
})

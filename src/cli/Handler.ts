import type { NodeServices } from "@effect/platform-node/NodeServices"
import * as Data from "effect/Data"
import type * as Effect from "effect/Effect"

/** The flags that all commands share. */
export interface Flags {
  readonly root?: string | undefined
  readonly config?: string | undefined
  readonly json?: boolean
}

/** The user has been told what is wrong. */
export class Unsuccessful extends Data.TaggedError("Unsuccessful")<{ readonly fault: "project" | "usage" }> {}

/** What a command does with its parsed options. */
export type Handler<Options = Flags, R = NodeServices> = (options: Options) => Effect.Effect<void, Unsuccessful, R>

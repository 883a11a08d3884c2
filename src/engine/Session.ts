/** What the steps of one run share. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { BuildEvent } from "../report/BuildEvent.ts"
import type { Warning } from "../report/Warning.ts"
import type { Cache } from "./cache/Cache.ts"
import type { Supply } from "./Call.ts"
import type { Outcome } from "./Definition.ts"
import type { Facts } from "./Freshness.ts"
import type { LooseFiles } from "./LooseFiles.ts"
import type { Notes, Recorder } from "./Reads.ts"
import type { Guard } from "./Uncaught.ts"
import type { Environment } from "./Variables.ts"

export class Session extends Context.Service<
  Session,
  {
    readonly dryRun: boolean
    readonly concurrency: number
    readonly environment: Environment
    readonly emit: (event: BuildEvent) => void
    /** Real paths that no input may lie in. */
    readonly ownFolders: ReadonlyArray<string>
    /** The folders in which commands find programs. */
    readonly searchPath: ReadonlyArray<string>
    /** The locks that this build and those around it hold. */
    readonly heldLocks: string
    /** Builds the config's `layer` when the first step runs. `notes` has what that read. */
    readonly services: Effect.Effect<{ readonly context: Context.Context<never>; readonly notes: Notes }, unknown>
    /** Opened when the first step has use for it. */
    readonly cache: Effect.Effect<Cache>
    /** Present for a config that was loaded from a file. */
    readonly recorder: Recorder | undefined
    /** Installs the recorder, if there is one, for the rest of the run. */
    readonly startRecording: Effect.Effect<void>
    readonly looseFiles: LooseFiles
    readonly guard: Guard
    /** All steps that need one outcome share its folder. */
    readonly supplies: Map<Outcome["files"], Supply>
    /** The steps that have run, with their facts, in case the build starts over. */
    readonly finished: Map<
      string,
      { readonly facts: Facts; readonly outcome: Outcome; readonly warnings: ReadonlyArray<Warning> }
    >
  }
>()("bxagents/engine/Session") {}

/** Waits until whoever shows commands' output has caught up. */
export const Drained: Context.Reference<Effect.Effect<void>> = Context.Reference<Effect.Effect<void>>(
  "bxagents/engine/Drained",
  {
    defaultValue: () => Effect.void
  }
)

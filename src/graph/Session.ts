import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { BuildEvent } from "../report/BuildEvent.ts"
import type { Cache } from "./cache/Cache.ts"
import type { OutFolders } from "./Outputs.ts"

/** What users' steps share within one run. */
export class Session extends Context.Service<
  Session,
  {
    readonly dryRun: boolean
    readonly environment: Readonly<Record<string, string | undefined>>
    readonly emit: (event: BuildEvent) => void
    /** Builds the config's `layer` when the first step runs. */
    readonly services: Effect.Effect<Context.Context<never>, unknown>
    /** Opened when the first step has use for it. */
    readonly cache: Effect.Effect<Cache>
    /** Real paths that no input may lie in. */
    readonly ownFolders: ReadonlyArray<string>
    readonly outFolders: OutFolders
  }
>()("bxagents/graph/Session") {}

import type { NodeServices } from "@effect/platform-node/NodeServices"
import type * as Command from "effect/cli/Command"
import type { Unsuccessful } from "../Invocation.ts"

export type Subcommand<Name extends string> = Command.Command<
  Name,
  never,
  unknown,
  Unsuccessful,
  NodeServices | Command.CommandContext<"bxagents">
>

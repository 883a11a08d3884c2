import * as Effect from "effect/Effect"
import * as Path from "effect/Path"
import { folderOf } from "../../node/config/loadConfig.ts"
import * as Scaffold from "../../project/scaffold.ts"
import { type Failure, makeReport, reportOf } from "../../report/Failure.ts"
import type { Flags, Handler } from "../Handler.ts"
import * as Invocation from "../Invocation.ts"
import { harmless } from "../render/text.ts"

const announce = <R>(
  { conclude }: Invocation.Invocation,
  creating: Effect.Effect<ReadonlyArray<string>, Failure, R>,
  next: string
) =>
  Effect.matchEffect(creating, {
    onFailure: (failure) => conclude(reportOf(failure), () => []),
    onSuccess: (files) =>
      conclude(makeReport({ written: files.length }), () => [...files.map((file) => `Created ${harmless(file)}`), next])
  })

export const init: Handler = Effect.fnUntraced(function* (flags) {
  const path = yield* Path.Path
  const creating = Scaffold.init(folderOf(flags.root, flags.config), flags.config && path.resolve(flags.config))
  yield* announce(
    yield* Invocation.make(flags),
    creating,
    "The project is ready. Keep .build/ out of version control. Next: bxagents build"
  )
})

export interface SkillOptions extends Flags {
  readonly name: string
  readonly description: string | undefined
}

export const addSkill: Handler<SkillOptions> = Effect.fnUntraced(function* ({ description = "", name, ...flags }) {
  const invocation = yield* Invocation.make(flags)
  const creating = Effect.flatMap(invocation.load, (config) => Scaffold.addSkill(config, name, description))
  yield* announce(invocation, creating, "Write its instructions there. Next: bxagents build")
})

import * as Effect from "effect/Effect"
import * as Clean from "../../project/clean.ts"
import { counted } from "../../report/wording.ts"
import type { Flags, Handler } from "../Handler.ts"
import * as Invocation from "../Invocation.ts"
import * as Progress from "../progress.ts"

export const clean: Handler<Flags & { readonly force: boolean }> = Effect.fnUntraced(function* ({ force, ...flags }) {
  const invocation = yield* Invocation.make(flags)
  const { onEvent } = yield* Progress.make(invocation.screen)
  const report = yield* invocation.report((config) => Clean.clean(config, { force, onEvent }))
  yield* invocation.conclude(report, () => [`Removed ${counted(report.removed, "file")}.`])
}, Effect.scoped)

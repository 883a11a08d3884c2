import * as Effect from "effect/Effect"
import * as Check from "../../project/check.ts"
import type { Flags, Handler } from "../Handler.ts"
import * as Invocation from "../Invocation.ts"
import * as Progress from "../progress.ts"
import { checkSummary } from "../render/summary.ts"

export interface Options extends Flags {
  readonly strict: boolean
  readonly format: Invocation.Format
}

export const check: Handler<Options> = Effect.fnUntraced(function* ({ format, strict, ...flags }) {
  const invocation = yield* Invocation.make(flags, format !== "text")
  const { finish, onEvent } = yield* Progress.make(invocation.screen)
  const found = yield* invocation.report((config) => Check.check(config, { onEvent }))
  const report = { ...found, ok: found.ok && !(strict && found.warnings.length > 0) }
  finish()

  const lines = [checkSummary(report, invocation.screen.log.paint)]
  yield* flags.json || format === "text"
    ? invocation.show(report, () => lines, Infinity)
    : invocation.showAs(format, report, lines)
  yield* Invocation.verdict(report)
}, Effect.scoped)

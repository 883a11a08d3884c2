import * as Effect from "effect/Effect"
import * as Check from "../../pipeline/check.ts"
import type { Flags, Handler } from "../Handler.ts"
import * as Invocation from "../Invocation.ts"
import * as Progress from "../progress.ts"
import { toAnnotations, toSarif } from "../render/ci.ts"
import { checkSummary } from "../render/summary.ts"

export interface Options extends Flags {
  readonly strict: boolean
  readonly format: "text" | "github" | "sarif"
}

export const check: Handler<Options> = Effect.fnUntraced(function* ({ format, strict, ...flags }) {
  const invocation = yield* Invocation.make(flags, format !== "text")
  const { log, result } = invocation.screen
  const { finish, onEvent } = yield* Progress.make(invocation.screen)
  const found = yield* invocation.report((config) => Check.check(config, { onEvent }))
  const report = { ...found, ok: found.ok && !(strict && found.warnings.length > 0) }
  finish()

  if (flags.json || format === "text")
    yield* invocation.show(report, () => [checkSummary(report, result.paint)], Infinity)
  else {
    const { diagnostics, pathOf } = yield* invocation.diagnose(report)
    const lines = format === "sarif" ? [toSarif(diagnostics, pathOf)] : toAnnotations(diagnostics, pathOf)
    lines.forEach(result.print)
    log.print(checkSummary(report, log.paint))
  }
  yield* Invocation.verdict(report)
}, Effect.scoped)

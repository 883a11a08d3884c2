import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import * as Watch from "../../node/watch.ts"
import { reportOf } from "../../report/Failure.ts"
import type { Handler } from "../Handler.ts"
import * as Invocation from "../Invocation.ts"
import * as Progress from "../progress.ts"
import { type Options, showBuild } from "./build.ts"

export const watch: Handler<Options> = Effect.fnUntraced(function* (options) {
  const invocation = yield* Invocation.make(options)
  const progress = yield* Progress.make(invocation.screen)
  const { log } = invocation.screen
  log.print(log.paint("dim", "Watching. Press Ctrl-C to stop."))
  yield* Watch.watch(invocation.load, { targets: options.targets, onEvent: progress.onEvent }).pipe(
    Stream.runForEach((report) =>
      showBuild(invocation, progress, options, report, `${log.paint("dim", new Date().toTimeString().slice(0, 8))} `)
    ),
    Effect.catch((error) => invocation.conclude(reportOf(error), () => []))
  )
}, Effect.scoped)

/** Runs a `command` step. Everything reaches it through the environment, so no text of the user's is ever shell code. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as ChildProcess from "effect/process/ChildProcess"
import { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Stream from "effect/Stream"
import { plainMode } from "../disk/Disk.ts"
import { heldVariable } from "../disk/Lock.ts"
import { Run } from "../disk/Run.ts"
import { CommandFailed } from "../report/Errors.ts"
import type * as Call from "./Call.ts"
import * as Folders from "./Folders.ts"
import { splitLines } from "./lines.ts"
import { variableOf } from "./Options.ts"
import type { Mask } from "./Secrets.ts"
import { Drained, Session } from "./Session.ts"
import type { StepContext } from "./Step.ts"
import { pickBase } from "./Variables.ts"

export interface Request {
  readonly step: string
  readonly line: string
  readonly item: string | undefined
  readonly context: StepContext
  readonly out: Folders.Folder
  readonly supplies: Call.Given["supplies"]
  readonly mask: Mask
}

const keptLines = 20

/** cmd.exe leaves `$BXAGENTS_OUT` as it is, and a command would then write to a folder of that name. */
export const forCmd = (line: string): string => line.replace(/\$(?:(BXAGENTS_\w+)|\{(BXAGENTS_\w+)\})/g, "%$1$2%")

const environmentFor = Effect.fnUntraced(function* ({ context, item, line, out, supplies }: Request) {
  const { platform, scratch } = yield* Run
  const { environment, heldLocks, searchPath } = yield* Session
  const changed = yield* scratch
  const list = [...context.changes.added, ...context.changes.modified].toSorted().map((path) => `${path}\n`)
  yield* platform.disk.create([{ path: changed, content: Buffer.from(list.join("")), mode: plainMode }])
  const folders = yield* Effect.forEach(supplies, ([key, { folder, isBulky }]) => {
    const variable = variableOf(key)
    const path =
      isBulky && !line.includes(variable)
        ? Effect.succeed(platform.native(Folders.withheld(folder, variable)))
        : folder.make()
    return Effect.map(path, (made) => [variable, made] as const)
  })
  return {
    ...pickBase(environment),
    ...context.env,
    ...Object.fromEntries(folders),
    PATH: searchPath.join(process.platform === "win32" ? ";" : ":"),
    BXAGENTS_OUT: yield* out.make(),
    BXAGENTS_CHANGED: platform.native(changed),
    BXAGENTS_ITEM: item,
    [heldVariable]: heldLocks
  }
})

export const run = Effect.fnUntraced(function* (request: Request): Effect.fn.Return<void, unknown, Run | Session> {
  const { context, item, line, mask, step } = request
  const { emit } = yield* Session
  const drained = yield* Drained
  const spawner = yield* Effect.serviceOption(ChildProcessSpawner)
  if (Option.isNone(spawner)) return yield* Effect.die(new Error("A `command` step needs a ChildProcessSpawner."))
  const isWindows = process.platform === "win32"
  if (isWindows && /["\r\n]/.test(item ?? ""))
    return yield* Effect.die(
      new Error("cmd.exe would read a quote or line end in this key as code. Give the step another `key`.")
    )

  const child = ChildProcess.make(isWindows ? forCmd(line) : line, {
    shell: true,
    cwd: context.root,
    stdin: "ignore",
    forceKillAfter: "2 seconds",
    extendEnv: false,
    env: yield* environmentFor(request)
  })

  const output: Array<string> = []
  const print = (text: string) => {
    if (output.push(text) > keptLines) output.shift()
    emit({ _tag: "Output", step, line: text })
  }
  const status = yield* Effect.scoped(
    Effect.gen(function* () {
      const handle = yield* spawner.value.spawn(child)
      const ending = yield* Effect.forkScoped(handle.exitStatus)
      // While a slow reader has not taken the last lines, the command waits on its full pipe.
      const pause = Effect.raceFirst(drained, Fiber.await(ending))
      const relay = (bytes: Stream.Stream<Uint8Array, unknown>) => {
        const lines = splitLines(mask, print)
        return Stream.runForEach(Stream.decodeText(bytes), (text) =>
          Effect.suspend(() => (lines.add(text), pause))
        ).pipe(Effect.ensuring(Effect.sync(lines.end)))
      }
      const relaying = yield* Effect.forkScoped(
        Effect.all([relay(handle.stdout), relay(handle.stderr)], { concurrency: 2 })
      )
      const ended = yield* Fiber.join(ending)
      // Whatever the command left running would hold its pipes open, and could go on writing to its outputs.
      yield* Effect.ignore(handle.kill({ forceKillAfter: "2 seconds" }))
      yield* Effect.timeoutOption(Fiber.await(relaying), "2 seconds")
      return ended
    })
  )
  if (status._tag === "Signaled") return yield* new CommandFailed({ signal: status.signal, output })
  if (status.code !== 0) return yield* new CommandFailed({ exitCode: status.code, output })
})

/** Runs a `command` step. Everything reaches it through the environment, so no text of the user's is ever shell code. */
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as ChildProcess from "effect/process/ChildProcess"
import { ChildProcessSpawner } from "effect/process/ChildProcessSpawner"
import * as Stream from "effect/Stream"
import { join } from "../disk/paths.ts"
import { upFromRoot } from "../disk/Platform.ts"
import { Workspace } from "../disk/Workspace.ts"
import { CommandFailed } from "../report/Errors.ts"
import { Session } from "./Session.ts"
import type { StepContext } from "./Step.ts"
import { variableOf } from "./validate.ts"

/** What programs need in order to start at all. It is no part of a step's freshness. */
const baseEnvironment = [
  ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TEMP", "TMP", "LANG", "LC_ALL", "TZ", "NO_COLOR"],
  ["SystemRoot", "SystemDrive", "ComSpec", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA"]
].flat()

const keptLines = 20

/** Shorter values, such as `1` or `true`, are no secrets, and hiding them would garble the output. */
const shortestSecret = 6

/** Replaces each declared variable's value by its name. Output comes by the line, and so do the values. */
const masking = (env: StepContext["env"]): ((line: string) => string) => {
  const secrets = Object.entries(env)
    .flatMap(([name, value = ""]) => value.split(/\r\n|[\r\n]/).map((part) => ({ name, part })))
    .filter(({ part }) => part.length >= shortestSecret)
    .toSorted((a, b) => b.part.length - a.part.length)
  return (line) => secrets.reduce((rest, { name, part }) => rest.replaceAll(part, () => `$${name}`), line)
}

export const run = Effect.fnUntraced(function* (
  step: string,
  command: string,
  { changes, dirs, env, out, root }: StepContext
): Effect.fn.Return<void, unknown, Workspace | Session> {
  const { platform, scratch } = yield* Workspace
  const { emit, environment } = yield* Session
  const spawner = yield* Effect.serviceOption(ChildProcessSpawner)
  if (Option.isNone(spawner)) return yield* Effect.die(new Error("A `command` step needs a ChildProcessSpawner."))

  const changed = yield* scratch
  const list = [...changes.added, ...changes.modified].toSorted().map((path) => `${path}\n`)
  yield* platform.disk.create([{ path: changed, content: Buffer.from(list.join("")), executable: false }])
  const bins = upFromRoot(platform).map((folder) => platform.native(join(folder, "node_modules/.bin")))

  const child = ChildProcess.make(command, {
    shell: true,
    cwd: root,
    stdin: "ignore",
    forceKillAfter: "2 seconds",
    extendEnv: false,
    env: {
      ...Object.fromEntries(baseEnvironment.map((name) => [name, environment[name]])),
      ...env,
      ...Object.fromEntries(Object.entries(dirs).map(([key, folder]) => [variableOf(key), folder])),
      PATH: [...bins, environment["PATH"]].filter(Boolean).join(process.platform === "win32" ? ";" : ":"),
      BXAGENTS_OUT: out,
      BXAGENTS_CHANGED: platform.native(changed)
    }
  })

  const mask = masking(env)
  const output: Array<string> = []
  const print = (raw: string) => {
    const line = mask(raw)
    if (output.push(line) > keptLines) output.shift()
    emit({ _tag: "Output", step, line })
  }
  const relay = (bytes: Stream.Stream<Uint8Array, unknown>) =>
    bytes.pipe(
      Stream.decodeText(),
      Stream.splitLines,
      Stream.runForEach((line) => Effect.sync(() => print(line)))
    )

  const status = yield* Effect.scoped(
    Effect.gen(function* () {
      const handle = yield* spawner.value.spawn(child)
      const relaying = yield* Effect.forkScoped(
        Effect.all([relay(handle.stdout), relay(handle.stderr)], { concurrency: 2 })
      )
      const ended = yield* handle.exitStatus
      // Whatever the command left running would hold its pipes open, and could go on writing to its outputs.
      yield* Effect.ignore(handle.kill({ forceKillAfter: "2 seconds" }))
      yield* Effect.timeoutOption(Fiber.await(relaying), "2 seconds")
      return ended
    })
  )
  if (status._tag === "Signaled") return yield* new CommandFailed({ signal: status.signal, output })
  if (status.code !== 0) return yield* new CommandFailed({ exitCode: status.code, output })
})

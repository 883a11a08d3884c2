/** A lock across processes that the kernel holds for us, so it is free the moment its holder dies. */
import * as fs from "node:fs"
import * as net from "node:net"
import * as os from "node:os"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Digest from "../disk/Digest.ts"
import { type Describe, errnoOf } from "../disk/Disk.ts"
import type { Lock } from "../disk/Lock.ts"
import { fold } from "../disk/paths.ts"

interface Mechanism {
  /** Fails with the system's code. */
  readonly take: Effect.Effect<void, string, Scope.Scope>
  /** The code that means "held by another". */
  readonly busy: string
  /** Ends when another try is worthwhile. */
  readonly wait: Effect.Effect<void>
}

/** Only one server can listen on a name. Waiters connect to it, and learn from the closing that it is free. */
const listening = (address: string): Mechanism => ({
  take: Effect.acquireRelease(
    Effect.callback<() => void, string>((resume) => {
      const waiters = new Set<net.Socket>()
      const server = net.createServer((socket) => waiters.add(socket.on("error", () => {})))
      const release = () => {
        server.close()
        for (const socket of waiters) socket.destroy()
      }
      server.on("error", (error) => resume(Effect.fail(errnoOf(error))))
      server.listen({ path: address, exclusive: true }, () => resume(Effect.succeed(release)))
    }),
    (release) => Effect.sync(release)
  ),
  busy: "EADDRINUSE",
  wait: Effect.callback<void>((resume) => {
    const socket = net.connect(address).resume()
    socket.on("error", () => {}).on("close", (refused) => resume(refused ? Effect.sleep("5 millis") : Effect.void))
    return Effect.sync(() => socket.destroy())
  })
})

/** On macOS and the BSDs, `open` can take an flock. Node passes the flag on, but has no name for it. */
const O_EXLOCK = 0x20

const opening = (file: string): Mechanism => ({
  take: Effect.acquireRelease(
    Effect.try({
      try: () => fs.openSync(file, fs.constants.O_CREAT | fs.constants.O_NONBLOCK | O_EXLOCK),
      catch: errnoOf
    }),
    (descriptor) => Effect.sync(() => fs.closeSync(descriptor))
  ),
  busy: "EAGAIN",
  wait: Effect.sleep("25 millis")
})

const mechanismFor = (name: string): Mechanism => {
  // Versions of Node differ in whether they pad an abstract name. At full length, all mean the same one.
  if (process.platform === "linux") return listening(`\0${name}`.padEnd(107, "-"))
  return process.platform === "win32" ? listening(`\\\\.\\pipe\\${name}`) : opening(`${os.tmpdir()}/${name}.lock`)
}

export const make = (describe: Describe): Lock =>
  Effect.fnUntraced(function* (outDir, onWait) {
    // Disks on Linux tell letter case apart, and elsewhere mostly do not.
    const { busy, take, wait } = mechanismFor(
      `bxagents-${Digest.hex(process.platform === "linux" ? outDir : fold(outDir))}`
    )
    const attempt = take.pipe(
      Effect.as(true),
      Effect.catch((code) => (code === busy ? Effect.succeed(false) : Effect.fail(describe(outDir, "lock", code))))
    )
    if (yield* attempt) return
    onWait()
    do yield* wait
    while (!(yield* attempt))
  })

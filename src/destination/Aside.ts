/** Where files go that are in a build's way and that no build wrote: `.bxagents/aside/<number>/<their path>`. */
import * as ByteSize from "effect/ByteSize"
import * as Effect from "effect/Effect"
import { isFailure, meansAbsent } from "../disk/Disk.ts"
import { ensureFolder } from "../disk/OutDir.ts"
import { join, parentOf } from "../disk/paths.ts"
import { namesIn, type Platform } from "../disk/Platform.ts"
import { Run } from "../disk/Run.ts"
import type { Stamp } from "../disk/Stamp.ts"
import type { IoFailed } from "../report/Errors.ts"

export const folderName: string = "aside"

export interface Moved {
  readonly from: string
  readonly to: string
}

const isSame = Effect.fnUntraced(
  function* ({ disk }: Platform, [one, stamp]: [string, Stamp], [other, otherStamp]: [string, Stamp]) {
    if (stamp.kind !== otherStamp.kind || stamp.size !== otherStamp.size) return false
    if (stamp.kind === "link") return (yield* disk.readLink(one)) === (yield* disk.readLink(other))
    return stamp.kind === "file" && (yield* disk.digest(one)) === (yield* disk.digest(other))
  },
  Effect.orElseSucceed(() => false)
)

/** Moves the entry `from` to `path` under the first number that has nothing else there. An entry that is gone is no failure. */
export const move = Effect.fnUntraced(function* (
  from: string,
  stamp: Stamp,
  path: string
): Effect.fn.Return<Moved | undefined, IoFailed, Run> {
  const { home, platform } = yield* Run
  const { disk, stat } = platform
  yield* ensureFolder(platform, join(home, folderName))
  for (let number = 1; ; number++) {
    const to = join(home, `${folderName}/${number}/${path}`)
    // A file or link that was set aside earlier may lie where this entry needs a folder.
    let above = parentOf(to)
    while ((yield* stat(above)) === undefined) above = parentOf(above)
    if ((yield* stat(above))?.kind !== "folder" || (yield* disk.realPath(above)) !== above) continue
    const occupant = yield* stat(to)
    if (occupant !== undefined && !(yield* isSame(platform, [from, stamp], [to, occupant]))) continue
    yield* disk.makeFolders([parentOf(to)])
    // Of two equal files the newer stays, since a program may still have that one open.
    return yield* disk.rename(from, to).pipe(
      Effect.as({ from, to }),
      Effect.catchIf(
        ({ code }) => meansAbsent(code),
        () => Effect.undefined
      )
    )
  }
})

const bytesAt = Effect.fnUntraced(function* (platform: Platform, path: string): Effect.fn.Return<number> {
  const [stamp] = yield* platform.disk.stat([path])
  if (stamp === undefined || isFailure(stamp)) return 0
  if (stamp.kind !== "folder") return stamp.size
  let sum = 0
  for (const name of yield* namesIn(platform, path)) sum += yield* bytesAt(platform, join(path, name))
  return sum
})

/** The folder and its size, in words. */
export const describe = (platform: Platform, home: string): Effect.Effect<string> =>
  Effect.map(bytesAt(platform, join(home, folderName)), (bytes) => {
    const size = ByteSize.format(ByteSize.bytes(bytes), { system: "decimal", precision: 1 })
    return `${platform.label(join(home, folderName))}, which holds ${size}`
  })

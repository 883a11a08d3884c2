import * as Effect from "effect/Effect"
import type { Digest } from "../../disk/Digest.ts"
import { contains } from "../../disk/paths.ts"
import type { Write } from "../../disk/Stage.ts"
import { type ChangeSet, Target } from "../../disk/Target.ts"
import * as Tree from "../../disk/Tree.ts"
import type { IoFailed } from "../../report/Errors.ts"
import * as Layout from "../Layout.ts"

const holdsCatalog = ({ node, path }: Write): boolean =>
  contains(path, Layout.catalogPath) &&
  (node.kind !== "folder" || Tree.at(node, Layout.catalogPath.slice(path.length)) !== undefined)

/**
 * Applies change sets, and gives a digest of the app. Files land first, then the catalog, and removals come last: at
 * any moment of a crash, every skill that the catalog lists is there.
 */
export const publish = Effect.fnUntraced(function* (
  changes: ReadonlyArray<ChangeSet>
): Effect.fn.Return<Digest, IoFailed, Target> {
  const target = yield* Target
  const writes = changes.flatMap((set) => set.writes)
  yield* target.apply({
    writes: [...writes.filter((write) => !holdsCatalog(write)), ...writes.filter(holdsCatalog)],
    removals: changes.flatMap((set) => set.removals)
  })
  return Tree.signature(Tree.at(yield* target.tree, Layout.appFolder) ?? Tree.empty).slice(1)
})

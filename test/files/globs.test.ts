import * as fs from "node:fs"
import * as path from "node:path"
import { Effect } from "effect"
import fastGlob from "fast-glob"
import { expect, it } from "vitest"
import * as Globs from "../../src/files/Globs.ts"
import { temporaryFolder } from "../support/Cli.ts"
import { seededRandom } from "../support/random.ts"

/** What a walk finds: it enters only the folders that could lead to a match. */
const matching = async (patterns, files) => {
  const { leadsTo, matches, notice } = await Effect.runPromise(Globs.compile(patterns, { dot: true }))
  const foldersOf = (file) => file.split("/").map((_, at, parts) => parts.slice(0, at).join("/"))
  for (const file of files) foldersOf(file).forEach((folder, at) => notice(folder, [file.split("/")[at]]))
  return files.filter((file) => foldersOf(file).slice(1).every(leadsTo) && matches(file))
}

it("globs match what fast-glob matches", async () => {
  const { below, pick, some } = seededRandom(1)
  const cwd = temporaryFolder()
  const files = [
    ...new Set(
      Array.from({ length: 80 }, () =>
        [...some(3, () => pick(["a", "b", "ab", ".c"])).slice(below(2)), pick(["x.md", "y.ts", "_z.md", ".e.ts"])].join(
          "/"
        )
      )
    )
  ].toSorted()
  for (const file of files) {
    fs.mkdirSync(path.dirname(path.join(cwd, file)), { recursive: true })
    fs.writeFileSync(path.join(cwd, file), "")
  }
  // The last segment names files, and every `!` comes last, since the other cases differ on purpose.
  const glob = () =>
    [
      ...some(3, () => pick(["a", "*", "**", "*?", "[ab]", "[^a]", "{a,ab}", "@(a|b)", "a*", ".c"])).slice(below(2)),
      pick(["*.md", "*.{md,ts}", "x.md", "?.ts", "[x-y].*", "+(x|y).*"])
    ].join("/")
  let found = 0
  for (let round = 0; round < 400; round++) {
    const patterns = [...some(2, glob), ...some(2, () => `!${glob()}`).slice(below(3))]
    const expected = fastGlob.sync(patterns, { cwd, dot: true }).toSorted()
    expect(await matching(patterns, files), patterns.join(" ")).toEqual(expected)
    found += expected.length
  }
  expect(found).toBeGreaterThan(1000)
})

it.each([
  [["[!_]*.md"], ["page.md"]],
  [["(shop)/*"], ["(shop)/p.ts"]],
  [["[id]/*"], ["[id]/p.ts"]],
  [["[hi]/*"], ["i/p.ts"]],
  [
    ["**", "!**/*.ts", "i/*"],
    ["_draft.md", "page.md", "i/p.ts"]
  ],
  [
    ["shop", "*.md", "!_*"],
    ["page.md", "shop/p.ts"]
  ]
])("%j differs from that on purpose", async (patterns, expected) => {
  expect(await matching(patterns, ["_draft.md", "page.md", "(shop)/p.ts", "shop/p.ts", "[id]/p.ts", "i/p.ts"])).toEqual(
    expected
  )
})

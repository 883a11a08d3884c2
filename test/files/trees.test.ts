import { expect, it } from "vitest"
import * as Digest from "../../src/disk/Digest.ts"
import * as Files from "../../src/files/Files.ts"
import * as Tree from "../../src/files/Tree.ts"
import * as TreeCodec from "../../src/files/TreeCodec.ts"
import * as TreeDiff from "../../src/files/TreeDiff.ts"
import { seededRandom } from "../support/random.ts"

const file = (text, more = {}) => ({
  kind: "file",
  digest: Digest.of(text),
  size: text.length,
  executable: false,
  withheld: 0,
  ...more
})
const treeOf = (...paths) => Tree.of(paths.map((path) => [path, file(path)]))

const randomTree = ({ below, pick, some }) => {
  const stamp = () =>
    pick([
      undefined,
      {
        kind: "file",
        size: below(9),
        ino: below(1e9),
        mtimeMs: below(1e9) + 0.5,
        ctimeMs: 1.8e12 + below(1e9),
        mode: 0o100644,
        nlink: 1,
        settled: true
      }
    ])
  const node = () =>
    pick([
      () => file(pick(["", "a", "b"]), { executable: pick([true, false]), withheld: pick([0, 0o044]), stamp: stamp() }),
      () => Tree.folder(new Map(), { withheld: pick([0, 0o004]) }),
      () => ({ kind: "other", stamp: stamp() })
    ])()
  return Tree.of(some(12, () => [some(3, () => pick(["a", "b", "é", "🙂", "x y"])).join("/"), node()]))
}

const described = (tree) =>
  Tree.descendants(tree).map(([path, node]) => [
    path,
    Tree.signature(node),
    node.kind === "file" ? [node.size, node.stamp] : node.count
  ])
const stored = (tree) => TreeCodec.decode(Buffer.concat(TreeCodec.encode(tree))).tree

it("a tree comes back from its stored form, also after an edit to a stored one", () => {
  const random = seededRandom(1)
  for (let round = 0; round < 300; round++) {
    const tree = randomTree(random)
    expect(described(stored(tree))).toEqual(described(tree))
    const edit = (from) => Tree.put(from, "b/new", file("new"))
    expect(described(stored(edit(stored(tree))))).toEqual(described(edit(tree)))
  }
})

it.each(["plain", "größer"])("a large stored tree comes back after an edit, with names such as %s", (name) => {
  const tree = treeOf(...Array.from({ length: 3000 }, (_, index) => `${name}-${index % 1000}/${index}`))
  const edit = (from) => Tree.put(from, `${name}-500/new`, file("new"))
  expect(described(stored(edit(stored(tree))))).toEqual(described(edit(tree)))
  expect([...Tree.eachFileAt("top", tree)]).toEqual(Tree.filesAt("top", tree))
})

it("what is missing and what strays turn one tree into another", () => {
  const random = seededRandom(2)
  for (let round = 0; round < 300; round++) {
    const [wanted, actual] = [randomTree(random), randomTree(random)]
    const draft = new Tree.Draft(Tree.without(actual, TreeDiff.strays(actual, wanted)))
    for (const [path, node] of TreeDiff.missing(wanted, actual)) draft.set(path, node)
    const contents = (tree) =>
      Object.fromEntries(
        Tree.descendants(tree).map(([path, node]) => [path, node.kind === "folder" ? "folder" : Tree.signature(node)])
      )
    expect(contents(draft.tree)).toEqual(contents(wanted))
  }
})

it("a digest covers names, bytes and modes, and not the order of entries", () => {
  const variants = [
    treeOf("a/b"),
    treeOf("a/c"),
    ...[{ executable: true }, { withheld: 0o004 }].map((mode) => Tree.of([["a/b", file("a/b", mode)]])),
    Tree.of([["a/b", file("")]])
  ]
  expect(new Set(variants.map(({ digest }) => digest)).size).toBe(variants.length)
  expect(treeOf("x", "y/z").digest).toBe(treeOf("y/z", "x").digest)
})

it("merge shares folders, knows whose each file is, and names both owners in a conflict", () => {
  const [one, two] = [
    Files.inFolder("/one", treeOf("d/a", "same", "Case"), "one"),
    Files.inFolder("/two", treeOf("d/b", "same/inner", "case"), "two")
  ]
  const { conflicts, files } = Files.merge([one, two])
  expect(["d/a", "d/b"].map((path) => [files.locate(path), files.originOf(path).file])).toEqual([
    ["/one/d/a", "one/d/a"],
    ["/two/d/b", "two/d/b"]
  ])
  expect(conflicts.map(({ output, owners }) => [output, ...owners])).toEqual([
    ["same", "one", "two"],
    ["case", "one", "two"]
  ])
})

/**
 * A tree's stored form: one column each for stamps, shapes, digests and paths, with a row per entry and parents first.
 * The stamps can thus be checked against the disk without decoding, and a folder is decoded only when it is entered.
 */
import * as Digest from "./Digest.ts"
import { join, nameOf } from "./paths.ts"
import * as Stamp from "./Stamp.ts"
import * as Tree from "./Tree.ts"

export interface Stored {
  readonly tree: Tree.Folder
  readonly paths: ReadonlyArray<string>
  readonly stamps: Float64Array
}

/** A shape is the row's kind, then a file's size or a folder's count. */
const [plain, executable, folder, other] = [0, 1, 2, 3]
const shapeWidth = 2
const numberBytes = Float64Array.BYTES_PER_ELEMENT
const noDigest = " ".repeat(Digest.length)

const columnsOf = (numbers: Float64Array, rows: number) => ({
  stamps: numbers.subarray(1, 1 + rows * Stamp.rowWidth),
  shapes: numbers.subarray(1 + rows * Stamp.rowWidth)
})
const numberCount = (rows: number) => 1 + rows * (Stamp.rowWidth + shapeWidth)

export const encode = (tree: Tree.Folder): Buffer => {
  const rows = tree.count + 1
  const numbers = new Float64Array(numberCount(rows))
  numbers[0] = rows
  const { shapes, stamps } = columnsOf(numbers, rows)
  const digests: Array<string> = []
  const paths: Array<string> = []

  const add = (path: string, node: Tree.Node) => {
    const row = paths.push(path) - 1
    Stamp.writeRow(stamps, row, node.stamp)
    digests.push(node.kind === "other" ? noDigest : node.digest)
    if (node.kind === "file") {
      shapes[row * shapeWidth] = node.executable ? executable : plain
      shapes[row * shapeWidth + 1] = node.size
    } else if (node.kind === "folder") {
      shapes[row * shapeWidth] = folder
      shapes[row * shapeWidth + 1] = node.count
      node.entries.forEach((inner, name) => add(join(path, name), inner))
    } else shapes[row * shapeWidth] = other
  }
  add("", tree)
  return Buffer.concat([Buffer.from(numbers.buffer), Buffer.from(digests.join("") + paths.join("\0"))])
}

/** Expects what `encode` gave: the state's seal has vouched for the bytes. */
export const decode = (bytes: Buffer): Stored => {
  const aligned = (count: number) =>
    new Float64Array(bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + count * numberBytes))
  const rows = aligned(1)[0]!
  const { shapes, stamps } = columnsOf(aligned(numberCount(rows)), rows)
  const digestsAt = numberCount(rows) * numberBytes
  const pathsAt = digestsAt + rows * Digest.length
  const digests = bytes.toString("latin1", digestsAt, pathsAt)
  const paths = bytes.toString("utf8", pathsAt).split("\0")

  const nodeAt = (row: number): Tree.Node => {
    const shape = shapes[row * shapeWidth]
    const size = shapes[row * shapeWidth + 1]!
    const digest = digests.slice(row * Digest.length, (row + 1) * Digest.length)
    if (shape === folder)
      return new Tree.Folder(() => entriesAt(row, size), Stamp.readRow(stamps, row, "folder"), digest, size)
    const stamp = Stamp.readRow(stamps, row, "file")
    return shape === other
      ? { kind: "other", stamp }
      : { kind: "file", digest, size, executable: shape === executable, stamp }
  }
  const entriesAt = (parent: number, count: number): Tree.Entries => {
    const entries = new Map<string, Tree.Node>()
    for (let row = parent + 1; row <= parent + count; row++) {
      const node = nodeAt(row)
      entries.set(nameOf(paths[row]!), node)
      if (node.kind === "folder") row += node.count
    }
    return entries
  }
  return { tree: nodeAt(0) as Tree.Folder, paths, stamps }
}

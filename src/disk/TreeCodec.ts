/**
 * A tree's stored form: one column each for stamps, shapes, digests and paths, with a row per entry and parents first.
 * The stamps can thus be checked against the disk without decoding, a folder is decoded only when it is entered, and
 * one that comes through a build unchanged is stored again by copying its rows.
 */
import * as Digest from "./Digest.ts"
import { join, nameOf } from "./paths.ts"
import * as Stamp from "./Stamp.ts"
import * as Tree from "./Tree.ts"

interface Columns {
  readonly stamps: Float64Array
  /** The row's kind, a file's size or a folder's count, and the length of its path. */
  readonly shapes: Float64Array
  readonly digests: Buffer
}

interface Decoded extends Columns {
  /** The paths of the rows from `first` up to `end`, as one text. Thousands of strings would keep the collector busy. */
  readonly paths: (first: number, end: number) => string
}

export interface Stored extends Stamp.Rows {
  readonly tree: Tree.Folder
}

const [plain, executable, folder, other] = [0, 1, 2, 3]
const shapeWidth = 3
/** Paths become bytes this many characters at a time, so that their strings die young. */
const longestPart = 2 ** 15
const numberBytes = Float64Array.BYTES_PER_ELEMENT

/** The row count comes first, then the columns of numbers. */
const numberCount = (rows: number) => 1 + rows * (Stamp.rowWidth + shapeWidth)

const numberColumns = (numbers: Float64Array) => ({
  stamps: numbers.subarray(1, 1 + numbers[0]! * Stamp.rowWidth),
  shapes: numbers.subarray(1 + numbers[0]! * Stamp.rowWidth)
})

const digestAt = ({ digests }: Columns, row: number) =>
  digests.toString("latin1", row * Digest.length, (row + 1) * Digest.length)

class StoredFolder extends Tree.Folder {
  readonly from: Decoded
  readonly row: number

  constructor(from: Decoded, row: number, count: number) {
    super(() => entriesAt(from, row, count), Stamp.readRow(from.stamps, row, "folder"), digestAt(from, row), count)
    this.from = from
    this.row = row
  }
}

const nodeAt = (from: Decoded, row: number): Tree.Node => {
  const shape = from.shapes[row * shapeWidth]
  const size = from.shapes[row * shapeWidth + 1]!
  if (shape === folder) return new StoredFolder(from, row, size)
  const stamp = Stamp.readRow(from.stamps, row, "file")
  if (shape === other) return { kind: "other", stamp }
  return { kind: "file", digest: digestAt(from, row), size, executable: shape === executable, stamp }
}

const entriesAt = (from: Decoded, parent: number, count: number): Tree.Entries => {
  const entries = new Map<string, Tree.Node>()
  for (let row = parent + 1; row <= parent + count; row++) {
    const node = nodeAt(from, row)
    entries.set(nameOf(from.paths(row, row + 1)), node)
    if (node.kind === "folder") row += node.count
  }
  return entries
}

/** Rows of an earlier encoding, and the row at which they go into the new one. */
interface Run {
  readonly from: Decoded
  readonly first: number
  end: number
  readonly row: number
}

/** Gives the rows' paths. */
const copyRows = ({ end, first, from, row }: Run, to: Columns): string => {
  to.stamps.set(from.stamps.subarray(first * Stamp.rowWidth, end * Stamp.rowWidth), row * Stamp.rowWidth)
  to.shapes.set(from.shapes.subarray(first * shapeWidth, end * shapeWidth), row * shapeWidth)
  from.digests.copy(to.digests, row * Digest.length, first * Digest.length, end * Digest.length)
  return from.paths(first, end)
}

const writeRow = (node: Tree.Node, path: string, row: number, to: Columns) => {
  Stamp.writeRow(to.stamps, row, node.stamp)
  to.shapes[row * shapeWidth + 2] = path.length
  if (node.kind === "other") return void (to.shapes[row * shapeWidth] = other)
  to.digests.write(node.digest, row * Digest.length, "latin1")
  to.shapes[row * shapeWidth] = node.kind === "folder" ? folder : node.executable ? executable : plain
  to.shapes[row * shapeWidth + 1] = node.kind === "folder" ? node.count : node.size
}

/** Gives parts that make the stored form when they are joined. */
export const encode = (tree: Tree.Folder): Array<Buffer> => {
  const rows = tree.count + 1
  const numbers = new Float64Array(numberCount(rows))
  numbers[0] = rows
  const columns = { ...numberColumns(numbers), digests: Buffer.alloc(rows * Digest.length) }
  const parts: Array<Buffer> = [Buffer.from(numbers.buffer), columns.digests]
  let [row, paths] = [0, ""]
  let run: Run | undefined

  const endRun = () => {
    if (run !== undefined) paths += copyRows(run, columns)
    run = undefined
  }
  const add = (node: Tree.Node, path: string) => {
    if (node instanceof StoredFolder && node.from.paths(node.row, node.row + 1) === path) {
      if (run?.from !== node.from || run.end !== node.row) endRun()
      run ??= { from: node.from, first: node.row, end: node.row, row }
      run.end += node.count + 1
      row += node.count + 1
      return
    }
    endRun()
    if (paths.length > longestPart) {
      parts.push(Buffer.from(paths))
      paths = ""
    }
    paths += path
    writeRow(node, path, row++, columns)
    if (node.kind === "folder") node.entries.forEach((inner, name) => add(inner, join(path, name)))
  }
  add(tree, "")
  endRun()
  return [...parts, Buffer.from(paths)]
}

/** Expects what `encode` gave: the state's seal has vouched for the bytes. */
export const decode = (bytes: Buffer): Stored => {
  const aligned = (count: number) =>
    new Float64Array(bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + count * numberBytes))
  const count = aligned(1)[0]!
  const { shapes, stamps } = numberColumns(aligned(numberCount(count)))
  const digestsAt = numberCount(count) * numberBytes
  const pathsAt = digestsAt + count * Digest.length
  const text = bytes.toString("utf8", pathsAt)
  const starts = new Uint32Array(count + 1)
  for (let row = 0; row < count; row++) starts[row + 1] = starts[row]! + shapes[row * shapeWidth + 2]!

  const paths = (first: number, end: number) => text.slice(starts[first], starts[end])
  const tree = nodeAt({ stamps, shapes, digests: bytes.subarray(digestsAt, pathsAt), paths }, 0) as Tree.Folder
  return { tree, count, stamps, pathAt: (row) => paths(row, row + 1) }
}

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
  /** The row's kind, then a file's size or a folder's count. */
  readonly shapes: Float64Array
  readonly digests: Buffer
  readonly paths: Array<string>
}

export interface Stored extends Pick<Columns, "stamps" | "paths"> {
  readonly tree: Tree.Folder
}

const [plain, executable, folder, other] = [0, 1, 2, 3]
const shapeWidth = 2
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
  readonly columns: Columns
  readonly row: number

  constructor(columns: Columns, row: number, count: number) {
    super(
      () => entriesAt(columns, row, count),
      Stamp.readRow(columns.stamps, row, "folder"),
      digestAt(columns, row),
      count
    )
    this.columns = columns
    this.row = row
  }
}

const nodeAt = (columns: Columns, row: number): Tree.Node => {
  const shape = columns.shapes[row * shapeWidth]
  const size = columns.shapes[row * shapeWidth + 1]!
  if (shape === folder) return new StoredFolder(columns, row, size)
  const stamp = Stamp.readRow(columns.stamps, row, "file")
  if (shape === other) return { kind: "other", stamp }
  return { kind: "file", digest: digestAt(columns, row), size, executable: shape === executable, stamp }
}

const entriesAt = (columns: Columns, parent: number, count: number): Tree.Entries => {
  const entries = new Map<string, Tree.Node>()
  for (let row = parent + 1; row <= parent + count; row++) {
    const node = nodeAt(columns, row)
    entries.set(nameOf(columns.paths[row]!), node)
    if (node.kind === "folder") row += node.count
  }
  return entries
}

/** Rows of an earlier encoding, and the row at which they go into the new one. */
interface Run {
  readonly from: Columns
  readonly first: number
  end: number
  readonly row: number
}

const copyRows = ({ end, first, from, row }: Run, to: Columns) => {
  to.stamps.set(from.stamps.subarray(first * Stamp.rowWidth, end * Stamp.rowWidth), row * Stamp.rowWidth)
  to.shapes.set(from.shapes.subarray(first * shapeWidth, end * shapeWidth), row * shapeWidth)
  from.digests.copy(to.digests, row * Digest.length, first * Digest.length, end * Digest.length)
  for (let at = first; at < end; at++) to.paths[row + at - first] = from.paths[at]!
}

const writeRow = (node: Tree.Node, path: string, row: number, to: Columns) => {
  to.paths[row] = path
  Stamp.writeRow(to.stamps, row, node.stamp)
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
  const columns = { ...numberColumns(numbers), digests: Buffer.alloc(rows * Digest.length), paths: Array<string>(rows) }
  const runs: Array<Run> = []
  let row = 0

  const add = (node: Tree.Node, path: string) => {
    if (node instanceof StoredFolder && node.columns.paths[node.row] === path) {
      const [last, end] = [runs.at(-1), node.row + node.count + 1]
      if (last?.from === node.columns && last.end === node.row && last.row + last.end - last.first === row)
        last.end = end
      else runs.push({ from: node.columns, first: node.row, end, row })
      row += node.count + 1
      return
    }
    writeRow(node, path, row++, columns)
    if (node.kind === "folder") node.entries.forEach((inner, name) => add(inner, join(path, name)))
  }
  add(tree, "")
  for (const run of runs) copyRows(run, columns)
  return [Buffer.from(numbers.buffer), columns.digests, Buffer.from(columns.paths.join("\0"))]
}

/** Expects what `encode` gave: the state's seal has vouched for the bytes. */
export const decode = (bytes: Buffer): Stored => {
  const aligned = (count: number) =>
    new Float64Array(bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + count * numberBytes))
  const rows = aligned(1)[0]!
  const digestsAt = numberCount(rows) * numberBytes
  const pathsAt = digestsAt + rows * Digest.length
  const columns = {
    ...numberColumns(aligned(numberCount(rows))),
    digests: bytes.subarray(digestsAt, pathsAt),
    paths: bytes.toString("utf8", pathsAt).split("\0")
  }
  return { ...columns, tree: nodeAt(columns, 0) as Tree.Folder }
}

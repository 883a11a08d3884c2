/**
 * A tree's stored form: one column each for stamps, shapes, digests and paths, with a row per entry and parents first.
 * The stamps can thus be checked against the disk without decoding, a folder is decoded only when it is entered, and
 * one that comes through a build unchanged is stored again by copying its rows.
 */
import * as ByteParts from "../disk/ByteParts.ts"
import * as Digest from "../disk/Digest.ts"
import { join, nameOf } from "../disk/paths.ts"
import * as Stamp from "../disk/Stamp.ts"
import type * as Tree from "./Tree.ts"

interface Numbers {
  readonly stamps: Float64Array
  /** The row's kind and withheld permissions, a file's size or a folder's count, and the length of its path. */
  readonly shapes: Float64Array
}

/** Paths and digests are one text each. Thousands of strings would keep the collector busy. */
interface Decoded extends Numbers {
  /** Those of the rows from `first` up to `end`. */
  readonly paths: (first: number, end: number) => string
  readonly digests: (first: number, end: number) => string
  /** The same as they are stored, without a copy where that can be. */
  readonly pathBytes: (first: number, end: number) => Buffer
  readonly digestBytes: (first: number, end: number) => Buffer
}

export interface Stored extends Stamp.Rows {
  readonly tree: Tree.Folder
}

const [plain, executable, folder, other] = [0, 1, 2, 3]
const kindCount = 4
const shapeWidth = 3
const noDigest = "\0".repeat(Digest.length)
const numberBytes = Float64Array.BYTES_PER_ELEMENT

/** The row count comes first, then the columns of numbers. */
const numberCount = (rows: number) => 1 + rows * (Stamp.rowWidth + shapeWidth)

const numberColumns = (numbers: Float64Array) => ({
  stamps: numbers.subarray(1, 1 + numbers[0]! * Stamp.rowWidth),
  shapes: numbers.subarray(1 + numbers[0]! * Stamp.rowWidth)
})

const kindAt = ({ shapes }: Numbers, row: number) => shapes[row * shapeWidth]! % kindCount

const withheldAt = ({ shapes }: Numbers, row: number) => Math.floor(shapes[row * shapeWidth]! / kindCount)

const belowCount = (from: Numbers, row: number) =>
  kindAt(from, row) === folder ? from.shapes[row * shapeWidth + 1]! : 0

class StoredFolder implements Tree.Folder {
  readonly kind = "folder"
  readonly from: Decoded
  readonly row: number
  #entries: Tree.Entries | undefined
  #digest: Digest.Digest | undefined

  constructor(from: Decoded, row: number) {
    this.from = from
    this.row = row
  }

  get stamp(): Stamp.Stamp | undefined {
    return Stamp.readRow(this.from.stamps, this.row, "folder")
  }

  get withheld(): number {
    return withheldAt(this.from, this.row)
  }

  get digest(): Digest.Digest {
    return (this.#digest ??= this.from.digests(this.row, this.row + 1))
  }

  get count(): number {
    return belowCount(this.from, this.row)
  }

  get entries(): Tree.Entries {
    if (this.#entries !== undefined) return this.#entries
    const entries = new Map<string, Tree.Node>()
    this.#findRow((name, row) => void entries.set(name, nodeAt(this.from, row)))
    return (this.#entries = entries)
  }

  peek(wanted: string): Tree.Node | undefined {
    const row = this.#findRow((name) => name === wanted)
    return row === undefined ? undefined : nodeAt(this.from, row)
  }

  /** Goes through the rows of the folder's own entries. */
  #findRow(isSought: (name: string, row: number) => boolean | undefined): number | undefined {
    const { from } = this
    const last = this.row + this.count
    for (let row = this.row + 1; row <= last; row += belowCount(from, row) + 1) {
      if (isSought(nameOf(from.paths(row, row + 1)), row) === true) return row
    }
    return undefined
  }
}

const nodeAt = (from: Decoded, row: number): Tree.Node => {
  const shape = kindAt(from, row)
  if (shape === folder) return new StoredFolder(from, row)
  const stamp = Stamp.readRow(from.stamps, row, "file")
  if (shape === other) return { kind: "other", stamp }
  const size = from.shapes[row * shapeWidth + 1]!
  return {
    kind: "file",
    digest: from.digests(row, row + 1),
    size,
    executable: shape === executable,
    withheld: withheldAt(from, row),
    stamp
  }
}

/** Rows of an earlier encoding, and the row at which they go into the new one. */
interface Span {
  readonly from: Decoded
  readonly first: number
  end: number
  readonly row: number
}

const writeRow = (node: Tree.Node, path: string, row: number, to: Numbers) => {
  Stamp.writeRow(to.stamps, row, node.stamp)
  to.shapes[row * shapeWidth + 2] = path.length
  if (node.kind === "other") return void (to.shapes[row * shapeWidth] = other)
  const kind = node.kind === "folder" ? folder : node.executable ? executable : plain
  to.shapes[row * shapeWidth] = kind + kindCount * node.withheld
  to.shapes[row * shapeWidth + 1] = node.kind === "folder" ? node.count : node.size
}

/** Gives parts that make the stored form when they are joined. */
export const encode = (tree: Tree.Folder): Array<Buffer> => {
  const rows = tree.count + 1
  const numbers = new Float64Array(numberCount(rows))
  numbers[0] = rows
  const to = numberColumns(numbers)
  const [digests, paths] = [ByteParts.make(), ByteParts.make()]
  let row = 0
  let span: Span | undefined

  const endSpan = () => {
    if (span === undefined) return
    const { end, first, from } = span
    to.stamps.set(from.stamps.subarray(first * Stamp.rowWidth, end * Stamp.rowWidth), span.row * Stamp.rowWidth)
    to.shapes.set(from.shapes.subarray(first * shapeWidth, end * shapeWidth), span.row * shapeWidth)
    if ((end - first) * Digest.length < ByteParts.longestText) {
      digests.add(from.digests(first, end))
      paths.add(from.paths(first, end))
    } else {
      digests.addBytes(from.digestBytes(first, end))
      paths.addBytes(from.pathBytes(first, end))
    }
    span = undefined
  }
  const add = (node: Tree.Node, path: string) => {
    if (node instanceof StoredFolder && node.from.paths(node.row, node.row + 1) === path) {
      if (span?.from !== node.from || span.end !== node.row) endSpan()
      span ??= { from: node.from, first: node.row, end: node.row, row }
      span.end += node.count + 1
      row += node.count + 1
      return
    }
    endSpan()
    digests.add(node.kind === "other" ? noDigest : node.digest)
    paths.add(path)
    writeRow(node, path, row++, to)
    if (node.kind === "folder") node.entries.forEach((inner, name) => add(inner, join(path, name)))
  }
  add(tree, "")
  endSpan()
  return [Buffer.from(numbers.buffer), ...digests.parts(), ...paths.parts()]
}

/** Expects what `encode` gave: the state's digest has shown that the bytes are intact. */
export const decode = (bytes: Buffer): Stored => {
  const { buffer, byteOffset } = bytes.byteOffset % numberBytes === 0 ? bytes : new Uint8Array(bytes)
  const count = new Float64Array(buffer, byteOffset, 1)[0]!
  const { shapes, stamps } = numberColumns(new Float64Array(buffer, byteOffset, numberCount(count)))
  const digestsAt = numberCount(count) * numberBytes
  const pathsAt = digestsAt + count * Digest.length
  const text = bytes.toString("utf8", pathsAt)
  const starts = new Uint32Array(count + 1)
  for (let row = 0; row < count; row++) starts[row + 1] = starts[row]! + shapes[row * shapeWidth + 2]!

  const paths = (first: number, end: number) => text.slice(starts[first], starts[end])
  let digestText: string | undefined
  const digests = (first: number, end: number) =>
    (digestText ??= bytes.toString("latin1", digestsAt, pathsAt)).slice(first * Digest.length, end * Digest.length)
  const isAscii = text.length === bytes.length - pathsAt
  const pathBytes = (first: number, end: number) =>
    isAscii ? bytes.subarray(pathsAt + starts[first]!, pathsAt + starts[end]!) : Buffer.from(paths(first, end))
  const digestBytes = (first: number, end: number) =>
    bytes.subarray(digestsAt + first * Digest.length, digestsAt + end * Digest.length)
  const tree = new StoredFolder({ stamps, shapes, digests, paths, pathBytes, digestBytes }, 0)
  return { tree, count, stamps, pathAt: (row) => paths(row, row + 1) }
}

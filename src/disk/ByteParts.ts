/** Collects a long text as bytes, a part at a time, so that its strings die young. */

export interface ByteParts {
  readonly add: (text: string) => void
  /** Takes the bytes over without a copy. */
  readonly addBytes: (bytes: Buffer) => void
  /** Empty if nothing was added. */
  readonly parts: () => Array<Buffer>
}

/** Text is held as such up to this length. */
export const longestText: number = 2 ** 15

export const make = (): ByteParts => {
  const parts: Array<Buffer> = []
  let text = ""
  const flushed = () => {
    if (text !== "") parts.push(Buffer.from(text))
    text = ""
    return parts
  }
  return {
    add: (more) => void ((text += more).length >= longestText && flushed()),
    addBytes: (bytes) => void flushed().push(bytes),
    parts: flushed
  }
}

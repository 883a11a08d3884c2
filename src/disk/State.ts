/**
 * What one build remembers for the next: named sections in one sealed file. It holds no absolute path. It is only ever
 * a shortcut, so a file that is absent, damaged or of another version counts as empty.
 */
import * as Effect from "effect/Effect"
import { codeId } from "../version.ts"
import * as Digest from "./Digest.ts"
import { paced } from "./paced.ts"
import { sealOf, unseal } from "./Seal.ts"

type Index = ReadonlyArray<readonly [owner: string, slot: string, key: string, length: number]>

/** In parts, since joining those of a large project would double their memory. */
type Content = () => ReadonlyArray<Buffer>

interface Section {
  readonly key: string
  readonly content: Content
}

/** Each section belongs to a step, its owner. It is found only under the `key` that it was stored with. */
export interface State {
  readonly get: (owner: string, slot: string, key?: unknown) => Buffer | undefined
  /** `content` is called only if the section is read or saved before it is set again. */
  readonly set: (owner: string, slot: string, content: Content, key?: unknown) => void
  /** `get` and `set` for a section that holds JSON. */
  readonly getJson: <A>(owner: string, slot: string, key?: unknown) => A | undefined
  readonly setJson: (owner: string, slot: string, value: unknown, key?: unknown) => void
  readonly delete: (owner: string, slot: string) => void
  readonly retain: (keeps: (owner: string) => boolean) => void
  /** The file's new bytes, or `undefined` when it would be as it was. */
  readonly encode: Effect.Effect<ReadonlyArray<Buffer> | undefined>
}

/** What belongs to no step is kept under owners that start with this, as no step's name can. */
export const sharedOwner: string = "\0"

/** Each section starts at a multiple of this, so that numbers in it can be read where they lie. */
const alignment = Float64Array.BYTES_PER_ELEMENT

const gapAfter = (length: number) => (alignment - (length % alignment)) % alignment

const lengthOf = (parts: ReadonlyArray<Buffer>) => parts.reduce((sum, { length }) => sum + length, 0)

const keyOf = (key: unknown) => (key === undefined ? "" : Digest.ofJson(key))

/** Trees leave out the permissions that the umask removes anyway, so a state is good for one umask only. */
export const decode = (file: Buffer | undefined, umask: number): State => {
  const owners = new Map<string, Map<string, Section>>()
  const put = (owner: string, slot: string, section: Section) =>
    owners.getOrInsertComputed(owner, () => new Map()).set(slot, section)

  const heading = `${codeId} ${umask}\n`
  const loaded = file && unseal(file)
  if (loaded?.toString("utf8", 0, heading.length) === heading) {
    let at = loaded.indexOf("\n", heading.length) + 1
    for (const [owner, slot, key, length] of JSON.parse(loaded.toString("utf8", heading.length, at)) as Index) {
      at += gapAfter(at)
      const parts = [loaded.subarray(at, (at += length))]
      put(owner, slot, { key, content: () => parts })
    }
  }

  let touched = false
  const state: State = {
    getJson: (owner, slot, key) => {
      const bytes = state.get(owner, slot, key)
      return bytes && JSON.parse(bytes.toString())
    },
    setJson: (owner, slot, value, key) => state.set(owner, slot, () => [Buffer.from(JSON.stringify(value))], key),
    get: (owner, slot, key) => {
      const section = owners.get(owner)?.get(slot)
      const parts = section?.key === keyOf(key) ? section.content() : undefined
      return parts && (parts.length === 1 ? parts[0] : Buffer.concat(parts))
    },
    set: (owner, slot, content, key) => {
      touched = true
      put(owner, slot, { key: keyOf(key), content })
    },
    delete: (owner, slot) => {
      if (owners.get(owner)?.delete(slot) === true) touched = true
    },
    retain: (keeps) => {
      for (const owner of owners.keys()) if (!keeps(owner)) touched = owners.delete(owner)
    },
    encode: Effect.gen(function* () {
      if (!touched) return undefined
      const entries = [...owners].flatMap(([owner, slots]) =>
        [...slots].map(([slot, section]) => ({ owner, slot, ...section }))
      )
      const contents = yield* paced(entries, ({ content }) => content())
      const index: Index = entries.map(({ key, owner, slot }, at) => [owner, slot, key, lengthOf(contents[at]!)])
      const parts = [[Buffer.from(`${heading}${JSON.stringify(index)}\n`)], ...contents].flatMap((section) => [
        ...section,
        Buffer.alloc(gapAfter(lengthOf(section)))
      ])
      const seal = sealOf(parts)
      return loaded !== undefined && file?.subarray(loaded.length).equals(seal) === true ? undefined : [...parts, seal]
    })
  }
  return state
}

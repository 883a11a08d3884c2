/** Disposable files carry a digest of their content, so that a cut or altered one reads as absent. */
import * as Digest from "./Digest.ts"

/** What follows `parts` in their file. */
export const sealOf = (parts: ReadonlyArray<Uint8Array>): Buffer => Buffer.from(Digest.ofParts(parts))

export const seal = (parts: ReadonlyArray<Uint8Array>): Buffer => Buffer.concat([...parts, sealOf(parts)])

export const unseal = (sealed: Buffer): Buffer | undefined => {
  const content = sealed.subarray(0, -Digest.length)
  return sealed.toString("latin1", content.length) === Digest.of(content) ? content : undefined
}

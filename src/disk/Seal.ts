/** Disposable files carry a digest of their content, so that a cut or altered one reads as absent. */
import * as Digest from "./Digest.ts"

export const seal = (parts: ReadonlyArray<Uint8Array>): Buffer => {
  const sealed = Buffer.concat([...parts, Buffer.alloc(Digest.length)])
  sealed.write(Digest.of(sealed.subarray(0, -Digest.length)), sealed.length - Digest.length)
  return sealed
}

export const unseal = (sealed: Buffer): Buffer | undefined => {
  const content = sealed.subarray(0, -Digest.length)
  return sealed.toString("latin1", content.length) === Digest.of(content) ? content : undefined
}

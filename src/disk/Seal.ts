/** Disposable files carry a digest of their content, so that a cut or altered one reads as absent. */
import * as Digest from "./Digest.ts"

export const seal = (content: Uint8Array): Buffer => Buffer.concat([content, Buffer.from(Digest.of(content))])

export const unseal = (sealed: Buffer): Buffer | undefined => {
  const content = sealed.subarray(0, -Digest.length)
  return sealed.toString("latin1", content.length) === Digest.of(content) ? content : undefined
}

import { createHash, hash, randomUUID } from "node:crypto"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"

/** SHA-256 in base64url. */
export type Digest = string

export const length: number = 43

export const of = (data: string | Uint8Array): Digest => hash("sha256", data, "base64url")

export const ofParts = (parts: ReadonlyArray<Uint8Array>): Digest =>
  parts.reduce((hasher, part) => hasher.update(part), createHash("sha256")).digest("base64url")

export const ofJson = (value: unknown): Digest => of(JSON.stringify(value))

/** In hexadecimal, which is safe in URLs and as a file name on disks that ignore letter case. */
export const hex = (data: string): string => hash("sha256", data, "hex")

export const ofStream = <E, R>(chunks: Stream.Stream<Uint8Array, E, R>): Effect.Effect<Digest, E, R> =>
  Stream.runFold(
    chunks,
    () => createHash("sha256"),
    (hasher, chunk) => hasher.update(chunk)
  ).pipe(Effect.map((hasher) => hasher.digest("base64url")))

/** Stands for a value that cannot be digested, and so equals no other. */
export const unique = (): Digest => of(randomUUID())

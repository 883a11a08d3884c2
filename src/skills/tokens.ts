/** What the catalog adds to every model call. */
import type { CatalogEntry } from "../report/BuildReport.ts"

/** The XML around one skill's name, description and path in the prompt. */
const markupBytes = 105

/** By the usual rule of thumb: a token for every four bytes. */
export const estimateTokens = (skills: ReadonlyArray<CatalogEntry>): number => {
  const sizes = skills.map(({ description, hidden, name, path }) =>
    hidden === true ? 0 : markupBytes + Buffer.byteLength(name + description + path)
  )
  return Math.ceil(sizes.reduce((sum, size) => sum + size, 0) / 4)
}

/** Above this, a catalog is a burden on every model call. */
export const heavyCatalogTokens: number = 20_000

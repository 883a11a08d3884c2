/** The package's version. */
export const version: string = "0.2.0"

/** The package's build replaces this with a digest of all in `src/`. */
declare const SOURCE_DIGEST: string | undefined

/**
 * Stands for bxagents' own code in the state and in cache keys, so that an upgrade never reuses the old code's work. The
 * version would not do: every commit that is installed from a git URL has the same one.
 */
export const codeId: string = typeof SOURCE_DIGEST === "string" ? SOURCE_DIGEST : version

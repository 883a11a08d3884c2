/** The package's version. Build state and cache keys include it, so an upgrade never reuses an older release's work. */
export const version: string = "0.1.1"

/** A place in the project: a path from the root with `/`, and a 1-based line and column. */
export interface Location {
  readonly file?: string | undefined
  readonly line?: number | undefined
  readonly column?: number | undefined
}

/** `file:line:column`, as far as it is known; empty without a file. */
export const formatLocation = ({ file, line, column }: Location): string =>
  file === undefined ? "" : [file, line, line && column].filter((part) => part !== undefined).join(":")

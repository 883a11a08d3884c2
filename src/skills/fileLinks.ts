import * as Effect from "effect/Effect"
import type { Link } from "./markdownLinks.ts"

/**
 * Finds the links to files in Markdown, also those written in HTML. The parser is loaded on first use.
 *
 * @example
 * ```ts
 * import { fileLinks } from "bxagents"
 *
 * export const links = fileLinks("See [the guide](references/guide.md).")
 * ```
 */
export const fileLinks = (markdown: string): Effect.Effect<Array<Link>> =>
  Effect.promise(async () => (await import("./markdownLinks.ts")).linksIn(markdown))

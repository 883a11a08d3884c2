/** Runs compiled code, and traces what it throws back to the user's files. */
import { SourceMap } from "node:module"
import * as path from "node:path"
import { compileFunction } from "node:vm"
import * as Predicate from "effect/Predicate"
import * as Digest from "../../disk/Digest.ts"
import type { Location } from "../../report/Location.ts"
import type { Compiled } from "./Compiled.ts"

/** The script's name in stack traces. */
const nameOf = (file: string) => `bxagents-config-${Digest.hex(file).slice(0, 8)}`

/** The innermost frame of a stack that lies in the user's own code. */
export const locate = (file: string, { map, sources }: Compiled, thrown: unknown): Location | undefined => {
  if (!Predicate.hasProperty(thrown, "stack") || map === "") return undefined
  const sourceMap = new SourceMap(JSON.parse(map))
  for (const [, line, column] of String(thrown.stack).matchAll(new RegExp(`${nameOf(file)}:(\\d+):(\\d+)`, "g"))) {
    const entry = sourceMap.findEntry(Number(line) - 1, Number(column) - 1)
    if (!("originalSource" in entry)) continue
    const source = path.resolve(path.dirname(file), entry.originalSource)
    if (sources.includes(source))
      return { file: source, line: entry.originalLine + 1, column: entry.originalColumn + 1 }
  }
  return undefined
}

/** Gives the module's exports. */
export const evaluate = (
  file: string,
  { code }: Compiled,
  host: Readonly<Record<string, unknown>>
): Promise<Readonly<Record<string, unknown>>> =>
  compileFunction(`"use strict"; return (async () => {\n${code}\n})()`, Object.keys(host), {
    filename: nameOf(file),
    lineOffset: -1
  })(...Object.values(host))

/** Runs a compiled config, and traces what it throws back to the user's files. */
import { SourceMap } from "node:module"
import * as path from "node:path"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Digest from "../../disk/Digest.ts"
import { describeCause } from "../../report/cause.ts"
import type { Location } from "../../report/Location.ts"
import { importModule } from "../importModule.ts"
import type { Problems } from "./compile.ts"
import type { Compiled } from "./Compiled.ts"
import { installHost } from "./host.ts"

/** The module's name in stack traces. */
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

/** Node remembers a module by its URL, failed ones too. This count makes the next try a new module. */
let failures = 0

/** Gives the default export. Like any module, one version of a config runs once in a process. */
export const evaluate = (file: string, compiled: Compiled): Effect.Effect<object, Problems> =>
  Effect.tryPromise({
    try: async () => {
      installHost()
      const source = Buffer.from(`${compiled.code}\n// ${failures}\n//# sourceURL=${nameOf(file)}`)
      const module = await importModule<{ readonly default?: unknown }>(
        `data:text/javascript;base64,${source.toString("base64")}`
      )
      return module.default
    },
    catch: (thrown): Problems => {
      failures++
      // Node quotes the module's URL, which here is its whole code.
      const cause = describeCause(thrown).replace(/data:text\/javascript;base64,[\w+/=]+/g, path.basename(file))
      return [{ file, ...locate(file, compiled, thrown), reason: `The config threw: ${cause}` }]
    }
  }).pipe(
    Effect.filterOrFail(
      (config) => Predicate.isObject(config),
      (): Problems => [
        {
          file,
          reason: "This file's default export is no config object. End it with `export default defineConfig({ … })`."
        }
      ]
    )
  )

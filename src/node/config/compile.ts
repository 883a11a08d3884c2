/**
 * Compiles a config into one ES module. The user's files are bundled, which tells exactly what the config imports, and so
 * is Effect, since loading the little that a config uses is far faster than loading it all. `bxagents` is the
 * running copy, and other packages stay where they are.
 */
import * as fs from "node:fs"
import { isBuiltin } from "node:module"
import * as path from "node:path"
import { pathToFileURL } from "node:url"
import { stripVTControlCharacters } from "node:util"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type * as Rolldown from "rolldown"
import * as Digest from "../../disk/Digest.ts"
import { describeCause } from "../../report/cause.ts"
import type { Location } from "../../report/Location.ts"
import { importModule } from "../importModule.ts"
import { isInstalled, upFrom } from "../paths.ts"
import { absent, type Compiled, digestOfFile } from "./Compiled.ts"
import { apiNames, hostExpression } from "./host.ts"

/** With an absolute `file`. */
export interface Problem extends Location {
  readonly reason: string
}

export type Problems = Arr.NonEmptyReadonlyArray<Problem>

const apiModule = "\0bxagents"
const metaName = "__bxagents_meta"
const extensions = [".ts", ".tsx", ".mts", ".js", ".jsx", ".mjs", ".cjs", ".json"]

const isEffect = (file: string) => /.*node_modules[/\\](.*)/s.exec(file)?.[1]?.match(/^@?effect[/\\]/) != null
const isPath = (specifier: string) => specifier.startsWith(".") || path.isAbsolute(specifier)

/** The files whose coming or changing could make `specifier` mean something else. */
const candidates = (specifier: string, importer: string): Array<string> => {
  const folder = path.dirname(importer)
  if (!isPath(specifier)) {
    const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/")
    return upFrom(folder).map((above) => path.join(above, "node_modules", name, "package.json"))
  }
  const file = path.resolve(folder, specifier)
  const stems = /\.([cm]?tsx?|json)$/.test(file) ? [] : [file.replace(/\.[cm]?jsx?$/, ""), path.join(file, "index")]
  return [file, ...stems.flatMap((stem) => extensions.map((extension) => stem + extension))]
}

/** A tsconfig, with those that it extends or refers to. Any path in it that leads to a JSON file counts as one. */
const tsconfigs = (file: string, found = new Set<string>()): Set<string> => {
  if (found.has(file)) return found
  found.add(file)
  if (digestOfFile(file) === absent) return found
  for (const [, named] of fs.readFileSync(file, "utf8").matchAll(/"(\.\.?\/[^"*]*)"/g)) {
    tsconfigs(path.resolve(path.dirname(file), named!.replace(/(\.json)?$/, ".json")), found)
  }
  return found
}

const tracking = (note: (file: string, read?: Buffer) => void): Rolldown.Plugin => ({
  name: "bxagents",
  async resolveId(specifier, importer, { kind }) {
    if (specifier === "bxagents") return apiModule
    if (importer === undefined || isBuiltin(specifier) || (isPath(specifier) && isEffect(importer))) return null
    if (!isEffect(importer)) candidates(specifier, importer).forEach((file) => note(file))
    const resolved = await this.resolve(specifier, importer, { kind })
    if (resolved === null || resolved.external) return resolved
    const staysOutside = isInstalled(resolved.id) && !isEffect(resolved.id) && !/\.([cm]?tsx?|json)$/.test(resolved.id)
    if (!staysOutside && !specifier.startsWith("bxagents/")) return resolved
    return { id: kind === "require-call" ? resolved.id : pathToFileURL(resolved.id).href, external: "absolute" }
  },
  load(id) {
    if (id === apiModule)
      return apiNames.map((name) => `export const ${name} = ${hostExpression}.api.${name}`).join("\n")
    if (!path.isAbsolute(id) || isEffect(id)) return null
    // Read here, so that the digest is of the very bytes that are compiled.
    const bytes = fs.readFileSync(id)
    note(id, bytes)
    for (const folder of upFrom(path.dirname(id))) {
      for (const setting of [path.join(folder, "package.json"), ...tsconfigs(path.join(folder, "tsconfig.json"))])
        note(setting)
    }
    const code = new TextDecoder().decode(bytes)
    if (id.endsWith(".json") || !/import\s*\.\s*meta|__dirname|__filename/.test(code)) return code
    return `const ${metaName} = ${hostExpression}.meta(${JSON.stringify(id)});${code.replace(/^#!/, "//")}`
  }
})

const problemOf = ({ code, exporter, id, loc, message }: Rolldown.RolldownError, config: string): Problem => {
  const file = loc?.file ?? id
  const headline = stripVTControlCharacters(message)
    .split("\n")[0]!
    .replace(/^\[\w+\] (Error: )?/, "")
    .replace(/\.$/, "")
  return {
    file: file !== undefined && path.isAbsolute(file) ? file : config,
    line: loc?.line,
    column: loc && loc.column + 1,
    reason:
      code === "UNRESOLVED_IMPORT"
        ? `There is no module "${exporter}". Install it, or mend the import.`
        : `This does not compile: ${headline.replace("\\0bxagents", "bxagents")}.`
  }
}

/** `onFile` hears of each dependency, also when the compilation fails. */
export const compile = (file: string, onFile: (file: string) => void): Effect.Effect<Compiled, Problems> =>
  Effect.tryPromise({
    try: async () => {
      const dependencies = new Map<string, Digest.Digest>()
      const sources = new Set<string>()
      const note = (dependency: string, read?: Buffer) => {
        if (read !== undefined) sources.add(dependency)
        else if (dependencies.has(dependency)) return
        onFile(dependency)
        dependencies.set(dependency, read === undefined ? digestOfFile(dependency) : Digest.of(read))
      }
      const { build } = await importModule<typeof Rolldown>("rolldown")
      const unresolved: Array<Rolldown.RolldownLog> = []
      const { output } = await build({
        input: file,
        cwd: path.dirname(file),
        platform: "node",
        write: false,
        plugins: [tracking(note)],
        resolve: { extensions, mainFields: ["main"] },
        transform: {
          target: `node${process.versions.node}`,
          define: { "import.meta": metaName, __dirname: `${metaName}.dirname`, __filename: `${metaName}.filename` }
        },
        onLog: (_level, log) =>
          void (log.code === "UNRESOLVED_IMPORT" && sources.has(log.id ?? "") && unresolved.push(log)),
        output: {
          format: "esm",
          codeSplitting: false,
          comments: false,
          polyfillRequire: false,
          intro: `const require = ${hostExpression}.createRequire(${JSON.stringify(file)});`,
          sourcemap: "hidden",
          sourcemapExcludeSources: true,
          dir: path.dirname(file)
        }
      })
      const [chunk] = output
      // An import that is only tried, with `import()` or `require`, may well be of a package that is optional.
      const errors = unresolved.filter(({ exporter }) => chunk.imports.includes(exporter ?? ""))
      if (errors.length > 0) throw new AggregateError(errors)
      return {
        code: chunk.code,
        map: chunk.map?.toString() ?? "",
        dependencies: [...dependencies],
        sources: [...sources].toSorted()
      }
    },
    catch: (thrown): Problems => {
      const problems = ((thrown as Rolldown.BundleError).errors ?? []).map((error) => problemOf(error, file))
      return Arr.isArrayNonEmpty(problems) ? problems : [{ file, reason: describeCause(thrown) }]
    }
  })

/**
 * Compiles a config into one script. The user's files are bundled, which tells exactly what the config imports. So is
 * Effect, since loading the little that a config uses is far faster than loading it all, and so is any package that is
 * built on Effect or bxagents. `bxagents` is the running copy, and other packages stay where they are.
 */
import * as fs from "node:fs"
import { isBuiltin } from "node:module"
import * as path from "node:path"
import { pathToFileURL } from "node:url"
import { stripVTControlCharacters } from "node:util"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Result from "effect/Result"
import type * as Rolldown from "rolldown"
import type * as Parser from "rolldown/parseAst"
import * as Digest from "../../disk/Digest.ts"
import { describeCause } from "../../report/cause.ts"
import type { Location } from "../../report/Location.ts"
import { importModule } from "../importModule.ts"
import { isInstalled, upFrom } from "../paths.ts"
import { digestOfFile } from "../record/observe.ts"
import { manifestIn, packageAround, packageFolderFor } from "../record/packages.ts"
import { candidates, extensions, isPath, tsconfigsFor } from "./candidates.ts"
import { type Compiled, names } from "./Compiled.ts"
import { apiNames, targetsEntry } from "./host.ts"
import { toFunctionBody, withOwnResolution } from "./rewrite.ts"

/** With an absolute `file`. */
export interface Problem extends Location {
  readonly reason: string
}

export type Problems = Arr.NonEmptyReadonlyArray<Problem>

const apiModule = "\0bxagents"

const isEffect = (file: string) => /.*node_modules[/\\](.*)/s.exec(file)?.[1]?.match(/^@?effect[/\\]/) != null

/** Such a package would otherwise load both libraries module by module, which takes five times as long as a rebuild. */
const buildsOnUs = (file: string) => {
  const { dependencies, isNative } = manifestIn(path.join(packageAround(file) ?? "", "package.json"))
  return !isNative && dependencies.some((name) => name === "bxagents" || name === "effect")
}

interface Tracker {
  readonly note: (file: string, read?: Buffer) => void
  readonly packages: Set<string>
}

const tracking = ({ note, packages }: Tracker, { parseAst }: typeof Parser): Rolldown.Plugin => ({
  name: "bxagents",
  async resolveId(specifier, importer, { kind }) {
    if (specifier === "bxagents") return apiModule
    if (specifier === targetsEntry && kind !== "require-call") return { id: targetsEntry, external: true }
    if (importer === undefined || isBuiltin(specifier) || (isPath(specifier) && isEffect(importer))) return null
    if (!isEffect(importer)) candidates(specifier, importer).forEach((file) => note(file))
    const resolved = await this.resolve(specifier, importer, { kind })
    if (resolved === null || resolved.external) return resolved
    const isBundled =
      !isInstalled(resolved.id) ||
      isEffect(resolved.id) ||
      /\.([cm]?tsx?|json)$/.test(resolved.id) ||
      (isInstalled(importer) && isPath(specifier)) ||
      buildsOnUs(resolved.id)
    const folder = isInstalled(importer) ? undefined : packageFolderFor(specifier, path.dirname(importer))
    // What is only loaded on demand counts for the step that loads it.
    if (folder !== undefined && (isBundled || kind === "import-statement")) packages.add(folder)
    if (isBundled && !specifier.startsWith("bxagents/") && !resolved.id.endsWith(".node")) return resolved
    const place = folder === undefined ? "" : `#${encodeURIComponent(folder)}`
    return { id: kind === "require-call" ? resolved.id : pathToFileURL(resolved.id).href + place, external: "absolute" }
  },
  load(id) {
    if (id === apiModule)
      return apiNames.map((name) => `export const ${name} = /* @__PURE__ */ (() => ${names.api}.${name})()`).join("\n")
    if (!path.isAbsolute(id) || isEffect(id)) return null
    // Read here, so that the digest is of the very bytes that are compiled.
    const bytes = fs.readFileSync(id)
    note(id, bytes)
    for (const setting of [
      ...upFrom(path.dirname(id)).map((folder) => path.join(folder, "package.json")),
      ...tsconfigsFor(id)
    ])
      note(setting)
    let code = new TextDecoder().decode(bytes)
    if (id.endsWith(".json")) return code
    if (/\b(import|require)\s*(\(|\.\s*resolve)/.test(code)) {
      // A file that does not parse is for the bundler to report.
      const program = Result.try(() => parseAst(code, { lang: /\.[cm]?([jt]sx?)$/.exec(id)?.[1] as "ts" }, id))
      if (Result.isSuccess(program)) code = withOwnResolution(code, program.success)
    }
    if (!/import\s*\.\s*meta|__dirname|__filename|__bxagents_meta/.test(code)) return code
    return `const ${names.meta} = ${names.import}.meta(${JSON.stringify(id)});${code.replace(/^#!/, "//")}`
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
      const [sources, packages] = [new Set<string>(), new Set<string>()]
      const note = (dependency: string, read?: Buffer) => {
        if (read === undefined && dependencies.has(dependency)) return
        if (read !== undefined && (!isInstalled(dependency) || dependency === file)) sources.add(dependency)
        onFile(dependency)
        dependencies.set(dependency, read === undefined ? digestOfFile(dependency) : Digest.of(read))
      }
      const [{ build }, parser] = await Promise.all([
        importModule<typeof Rolldown>("rolldown"),
        importModule<typeof Parser>("rolldown/parseAst")
      ])
      const unresolved: Array<Rolldown.RolldownLog> = []
      const { output } = await build({
        input: file,
        cwd: path.dirname(file),
        platform: "node",
        write: false,
        plugins: [tracking({ note, packages }, parser)],
        resolve: { extensions, mainFields: ["main"] },
        transform: {
          target: `node${process.versions.node}`,
          define: {
            "import.meta": names.meta,
            __dirname: `${names.meta}.dirname`,
            __filename: `${names.meta}.filename`
          }
        },
        onLog: (_level, log) =>
          void (log.code === "UNRESOLVED_IMPORT" && dependencies.has(log.id ?? "") && unresolved.push(log)),
        output: {
          format: "esm",
          codeSplitting: false,
          comments: false,
          polyfillRequire: false,
          sourcemap: "hidden",
          sourcemapExcludeSources: true,
          dir: path.dirname(file)
        }
      })
      const [chunk] = output
      // An import that is only tried, with `import()` or `require`, may well be of a package that is optional.
      const errors = unresolved.filter(({ exporter }) => chunk.imports.includes(exporter ?? ""))
      if (errors.length > 0) throw new AggregateError(errors)
      const code = chunk.code.replace(/^#!/, "//")
      return {
        code: toFunctionBody(code, parser.parseAst(code)),
        map: chunk.map?.toString() ?? "",
        dependencies: [...dependencies],
        sources: [...sources].toSorted(),
        packages: [...packages].toSorted(),
        mayStartProcesses: /child_process|"file:\/\/|[rR]equire\(|\.import\(/.test(code),
        resolvesNames: /import\.meta|\.(resolve|import)\(/.test(code) && code.includes(`${names.import}.meta(`)
      }
    },
    catch: (thrown): Problems => {
      const problems = ((thrown as Rolldown.BundleError).errors ?? []).map((error) => problemOf(error, file))
      return Arr.isArrayNonEmpty(problems) ? problems : [{ file, reason: describeCause(thrown) }]
    }
  })

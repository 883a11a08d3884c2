/** Diagnostics for CI systems, which know files by their real paths from the top of the repository. */
import { posix } from "node:path"
import * as Effect from "effect/Effect"
import type { Platform } from "../../disk/Platform.ts"
import { version } from "../../version.ts"
import type { Diagnostic } from "./Diagnostic.ts"
import { harmless } from "./text.ts"

export interface Placed extends Diagnostic {
  readonly file: string
}

/** A diagnostic that is about no file is put at the config, since GitHub refuses a whole log for one without a place. */
export const placed = Effect.fnUntraced(function* (
  platform: Platform,
  diagnostics: ReadonlyArray<Diagnostic>,
  config: string | undefined
): Effect.fn.Return<Array<Placed>> {
  const hasRepository =
    (yield* Effect.orElseSucceed(platform.stat(`${yield* platform.workspace}/.git`), () => undefined)) !== undefined
  const top = hasRepository
    ? yield* platform.workspace
    : yield* Effect.orElseSucceed(platform.locate(platform.resolve(process.cwd())), () => platform.root)
  const pathOf = (file: string) => {
    const given = platform.resolve(file)
    return Effect.map(
      Effect.orElseSucceed(platform.locate(given), () => given),
      (real) => posix.relative(top, posix.relative(top, real).startsWith("..") ? given : real) || "."
    )
  }
  return yield* Effect.forEach(diagnostics, (diagnostic) =>
    Effect.zipWith(
      pathOf(diagnostic.file ?? config ?? "skills"),
      Effect.forEach(diagnostic.related, pathOf),
      (file, related) => ({ ...diagnostic, file, related })
    )
  )
})

/** GitHub Actions' workflow commands, one line each. */
export const toAnnotations = (diagnostics: ReadonlyArray<Placed>): Array<string> =>
  diagnostics.map(({ column, file, level, line, tag, text }) => {
    const properties = Object.entries({ file, line, col: column, title: tag })
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => `${key}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`)
    return harmless(`::${level} ${properties.join(",")}::${text.replace(/[%\r\n]/g, encodeURIComponent)}`)
  })

const ruleOf = (id: string) => {
  const title = id.replace(/(?<=.)[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)
  return {
    id,
    name: id,
    shortDescription: { text: `${title}.` },
    fullDescription: { text: `${title}, as bxagents reports it under the tag ${id}.` },
    help: {
      text: `Each result's message ends with the mend. docs/errors.md in the bxagents package gives the cause of ${id}.`
    }
  }
}

/** A SARIF 2.1.0 log. */
export const toSarif = (diagnostics: ReadonlyArray<Placed>): string => {
  const rules = [...new Set(diagnostics.map(({ tag }) => tag))]
  const locate = (file: string, line = 0, column = 0) => ({
    physicalLocation: {
      artifactLocation: { uri: file.toWellFormed().split("/").map(encodeURIComponent).join("/") },
      ...(line > 0 && { region: { startLine: line, ...(column > 0 && { startColumn: column }) } })
    }
  })
  const results = diagnostics.map(({ column, file, level, line, related, tag, text }) => ({
    ruleId: tag,
    ruleIndex: rules.indexOf(tag),
    level,
    // SARIF reads braces as placeholders and brackets as links.
    message: { text: text.replace(/[{}]/g, "$&$&").replace(/[[\]]/g, "\\$&") },
    locations: [locate(file, line, column)],
    relatedLocations: related.map((other, id) => ({ id, ...locate(other) }))
  }))
  const driver = { name: "bxagents", version, rules: rules.map(ruleOf) }
  return harmless(
    JSON.stringify({
      $schema: "https://json.schemastore.org/sarif-2.1.0.json",
      version: "2.1.0",
      runs: [{ tool: { driver }, columnKind: "utf16CodeUnits", results }]
    })
  )
}

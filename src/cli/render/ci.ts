/** Diagnostics for CI systems. They find files from the folder that the command ran in, so `pathOf` gives that path. */
import { version } from "../../version.ts"
import type { Diagnostic } from "./Diagnostic.ts"
import { harmless } from "./text.ts"

type PathOf = (file: string) => string

/** GitHub Actions' workflow commands, one line each. */
export const toAnnotations = (diagnostics: ReadonlyArray<Diagnostic>, pathOf: PathOf): Array<string> =>
  diagnostics.map(({ column, file, level, line, tag, text }) => {
    const properties = Object.entries({ file: file && pathOf(file), line, col: column, title: tag })
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => `${key}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`)
    return harmless(`::${level} ${properties.join(",")}::${text.replace(/[%\r\n]/g, encodeURIComponent)}`)
  })

/** A SARIF 2.1.0 log. */
export const toSarif = (diagnostics: ReadonlyArray<Diagnostic>, pathOf: PathOf): string => {
  const rules = [...new Set(diagnostics.map(({ tag }) => tag))]
  const locate = (file: string, line = 0, column = 0) => ({
    physicalLocation: {
      artifactLocation: { uri: pathOf(file).toWellFormed().split("/").map(encodeURIComponent).join("/") },
      ...(line > 0 && { region: { startLine: line, ...(column > 0 && { startColumn: column }) } })
    }
  })
  const results = diagnostics.map(({ column, file, level, line, related, tag, text }) => ({
    ruleId: tag,
    ruleIndex: rules.indexOf(tag),
    level,
    // SARIF reads braces as placeholders and brackets as links.
    message: { text: text.replace(/[{}]/g, "$&$&").replace(/[[\]]/g, "\\$&") },
    locations: file === undefined ? [] : [locate(file, line, column)],
    relatedLocations: related.map((other, id) => ({ id, ...locate(other) }))
  }))
  const driver = { name: "bxagents", version, rules: rules.map((id) => ({ id })) }
  return harmless(
    JSON.stringify({ version: "2.1.0", runs: [{ tool: { driver }, columnKind: "utf16CodeUnits", results }] })
  )
}

/** Edits to JavaScript that keep every line in its place, so that the source map stays true. */
import type { ESTree } from "rolldown/utils"
import { names } from "./Compiled.ts"

type Edit = readonly [start: number, end: number, text: string]

const edited = (code: string, edits: ReadonlyArray<Edit>): string => {
  let [result, at] = ["", 0]
  for (const [start, end, text] of edits.toSorted(([a], [b]) => a - b)) {
    result += code.slice(at, start) + text + code.slice(start, end).replace(/[^\n]/g, "")
    at = end
  }
  return result + code.slice(at)
}

const nodesIn = (value: unknown, found: Array<ESTree.Node> = []): Array<ESTree.Node> => {
  if (typeof value !== "object" || value === null) return found
  if ("type" in value) found.push(value as ESTree.Node)
  for (const inner of Object.values(value)) nodesIn(inner, found)
  return found
}

const isFixed = (node: ESTree.Node | undefined) =>
  node?.type === "Literal" || (node?.type === "TemplateLiteral" && node.expressions.length === 0)

/** Makes a file's own `import()` and `require` of computed names, and its `require.resolve`, start from that file. */
export const withOwnResolution = (code: string, program: ESTree.Program): string => {
  const nodes = nodesIn(program)
  const isRequire = (node: ESTree.Node | null) => node?.type === "Identifier" && node.name === "require"
  const hasOwnRequire = nodes.some(
    (node) => (node.type === "VariableDeclarator" || node.type === "FunctionDeclaration") && isRequire(node.id)
  )
  return edited(
    code,
    nodes.flatMap((node): Array<Edit> => {
      const isComputedImport = node.type === "ImportExpression" && !isFixed(node.source)
      const isComputedRequire = node.type === "CallExpression" && isRequire(node.callee) && !isFixed(node.arguments[0])
      const isResolve =
        node.type === "MemberExpression" &&
        isRequire(node.object) &&
        node.property.type === "Identifier" &&
        node.property.name === "resolve"
      return isComputedImport || (!hasOwnRequire && (isComputedRequire || isResolve))
        ? [[node.start, node.start, `${names.meta}.`]]
        : []
    })
  )
}

const nameIn = (node: ESTree.ModuleExportName) => JSON.stringify(node.type === "Identifier" ? node.name : node.value)

/** Turns a bundled module into the body of an async function. Unlike a module, that can be dropped again. */
export const toFunctionBody = (code: string, program: ESTree.Program): string => {
  const exported: Array<string> = []
  const edits = program.body.flatMap((node): Array<Edit> => {
    if (node.type === "ExportNamedDeclaration")
      exported.push(...node.specifiers.map((one) => `${nameIn(one.exported)}: ${JSON.parse(nameIn(one.local))}`))
    if (node.type === "ExportAllDeclaration")
      exported.unshift(`...await ${names.import}(${JSON.stringify(node.source.value)})`)
    if (node.type === "ExportNamedDeclaration" || node.type === "ExportAllDeclaration")
      return [[node.start, node.end, ""]]
    if (node.type !== "ImportDeclaration") return []
    const wanted = node.specifiers.flatMap((one) =>
      one.type === "ImportNamespaceSpecifier"
        ? []
        : [[one.type === "ImportSpecifier" ? nameIn(one.imported) : '"default"', one.local.name]]
    )
    const whole = node.specifiers.find((one) => one.type === "ImportNamespaceSpecifier")?.local.name
    const module = `await ${names.import}(${JSON.stringify(node.source.value)}, undefined, [${wanted.map(([name]) => name).join()}])`
    const parts = `{ ${wanted.map(([name, local]) => `${name}: ${local}`).join(", ")} }`
    return [
      [
        node.start,
        node.end,
        whole === undefined ? `const ${parts} = ${module};` : `const ${whole} = ${module}, ${parts} = ${whole};`
      ]
    ]
  })
  const later = code.includes("import(") ? nodesIn(program).filter(({ type }) => type === "ImportExpression") : []
  return `${edited(code, [...edits, ...later.map(({ start }): Edit => [start, start + "import".length, names.import])])}\nreturn { ${exported.join(", ")} }`
}

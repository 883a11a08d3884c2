/** The built-in workflows as steps of the engine. */
export { checkDuplicates, lint, parse, resolveNames, scan, skillContents } from "./reading.ts"
export { cleanTarget, copyTree, writeConfig } from "./staging.ts"
export { publish } from "./publish.ts"

/** What a compiled config gets from the process that loads it. */
import { createRequire } from "node:module"
import * as path from "node:path"
import { pathToFileURL } from "node:url"
import * as api from "../../index.ts"

const key = "bxagents/config/host"

/** The host, as an expression in compiled code. */
export const hostExpression: string = `globalThis[Symbol.for(${JSON.stringify(key)})]`

export const apiNames: ReadonlyArray<string> = Object.keys(api)

/** The `import.meta` that the user's file would have if Node ran it. */
const meta = (filename: string) => {
  const url = pathToFileURL(filename).href
  const resolve = (specifier: string) =>
    /^[./]|:/.test(specifier) ? new URL(specifier, url).href : pathToFileURL(createRequire(url).resolve(specifier)).href
  return { url, filename, dirname: path.dirname(filename), resolve }
}

export const installHost = (): void => {
  Reflect.set(globalThis, Symbol.for(key), { api, meta, createRequire })
}

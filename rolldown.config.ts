/** Bundles the command line into `dist/bin`. The library in `dist/lib` is compiled by tsc, and is not bundled. */
import { isAscii } from "node:buffer"
import * as fs from "node:fs"
import { type CodeSplittingGroup, defineConfig, type Plugin, type RenderedChunk } from "rolldown"

/** Tells the launcher the name of the main chunk, which is known only once that chunk is written. */
const naming: Plugin = {
  name: "main-chunk",
  renderChunk: (code) => {
    const main = fs.readdirSync("dist/bin/chunks").find((name) => name.startsWith("main-"))
    return code.replace("MAIN_CHUNK", JSON.stringify(`./${main}`))
  }
}

/** The launcher reads chunks as Latin-1, which needs no decoding. */
const onlyAscii: Plugin = {
  name: "only-ascii",
  generateBundle(_options, bundle) {
    for (const chunk of Object.values(bundle)) {
      if (chunk.type === "chunk" && !isAscii(Buffer.from(chunk.code))) this.error(`${chunk.fileName} is not ASCII`)
    }
  }
}

/** Each chunk is one function, for the launcher to call. */
const wrapper = (text: string) => (chunk: RenderedChunk) => (chunk.name === "importModule" ? "" : text)

/**
 * Schemas are built as their modules load, and a rebuild without problems or settings needs none. So they get chunks of
 * their own, which the launcher runs on first use. The main chunk may use them within functions only, since they need it.
 */
const groups: Array<CodeSplittingGroup> = [
  { name: "schema", test: /effect.dist.(Schema|encoding|internal.(schema|base64))/, tags: ["$initial"] },
  { name: "report", test: /src.report.(Errors|Warning|BuildReport|issues)/, tags: ["$initial"] },
  { name: "main", test: (id) => !id.endsWith("importModule.ts"), tags: ["$initial"] }
]

export default defineConfig([
  {
    input: { main: "src/cli/main.ts", importModule: "src/node/importModule.ts" },
    platform: "node",
    plugins: [onlyAscii],
    preserveEntrySignatures: "allow-extension",
    transform: { target: "node20.19" },
    output: {
      dir: "dist",
      cleanDir: true,
      format: "cjs",
      minify: true,
      codeSplitting: { includeDependenciesRecursively: false, groups },
      charset: "ascii",
      comments: false,
      postBanner: wrapper("(function (exports, require, __dirname) {"),
      postFooter: wrapper("})"),
      entryFileNames: ({ name }) => (name === "main" ? "bin/chunks/main-[hash].cjs" : "bin/[name].cjs"),
      chunkFileNames: "bin/chunks/[name]-[hash].cjs"
    }
  },
  {
    input: "src/cli/launcher.ts",
    platform: "node",
    plugins: [naming],
    output: { file: "dist/bin/bxagents.cjs", format: "cjs", postBanner: "#!/usr/bin/env node", comments: false }
  }
])

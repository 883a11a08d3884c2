/** Bundles the command line into `dist/bin`, and compiles the library file by file into `dist/lib`. */
import { isAscii } from "node:buffer"
import * as fs from "node:fs"
import { defineConfig, type Plugin, type RenderedChunk } from "rolldown"
import { notices } from "./build/notices.ts"
import { sourceDigest } from "./build/sourceDigest.ts"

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

/** The bundler copies each of Node's modules that is imported whole, which takes a millisecond at each start. */
const nodeModulesAsTheyAre: Plugin = {
  name: "node-modules-as-they-are",
  renderChunk: (code) =>
    code.replace(/^(node_\w+) = \S*__toESM\(\1, 1\);$/gm, (line, name) =>
      code.includes(`${name}.default`) ? line : ""
    )
}

/** Each chunk is one function, for the launcher to call. */
const wrapper = (text: string) => (chunk: RenderedChunk) => (chunk.name === "importModule" ? "" : text)

const shared = {
  platform: "node",
  moduleTypes: { ".bx": "text" },
  transform: { target: "node26", define: { SOURCE_DIGEST: JSON.stringify(sourceDigest("src")) } }
} as const

export default defineConfig([
  {
    ...shared,
    input: { main: "src/cli/main.ts", importModule: "src/node/importModule.ts" },
    plugins: [onlyAscii, nodeModulesAsTheyAre, notices("bin/THIRD-PARTY-NOTICES.txt")],
    // Effect looks for the variables that Vite puts there.
    transform: { ...shared.transform, define: { ...shared.transform.define, "import.meta.env": "undefined" } },
    checks: { ineffectiveDynamicImport: false },
    preserveEntrySignatures: "allow-extension",
    output: {
      dir: "dist",
      cleanDir: true,
      format: "cjs",
      minify: true,
      codeSplitting: {
        includeDependenciesRecursively: false,
        groups: [
          { name: "main", test: (id) => !id.endsWith("importModule.ts"), tags: ["$initial"] },
          // Each chunk costs two reads, so modules that are always loaded together share one.
          {
            name: "readSkill",
            test: /node_modules.yaml.|src.skills.(readSkill|frontmatter|repair|firstParagraph)/
          },
          { name: "generate", test: /src.coldbox.(generate|settings|literal|FromEnv|templates.(?!Calendar))/ }
        ]
      },
      charset: "ascii",
      comments: false,
      postBanner: wrapper("(function (exports, require, __dirname, __filename) {"),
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
  },
  {
    ...shared,
    input: ["src/index.ts", "src/node/index.ts", "src/memory/index.ts", "src/targets/index.ts"],
    external: /^[\w@](?!rc\/)(?!:)/,
    output: { dir: "dist/lib", format: "esm", preserveModules: true, preserveModulesRoot: "src" }
  }
])

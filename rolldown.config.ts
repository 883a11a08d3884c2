/** Bundles the command line into `dist/bin`. The library in `dist/lib` is compiled by tsc, and is not bundled. */
import * as fs from "node:fs"
import { defineConfig, type Plugin } from "rolldown"

/** Tells the launcher the name of the main chunk, which is known only once that chunk is written. */
const naming: Plugin = {
  name: "main-chunk",
  renderChunk: (code) => {
    const main = fs.readdirSync("dist/bin/chunks").find((name) => name.startsWith("main-"))
    return code.replace("MAIN_CHUNK", JSON.stringify(`./${main}`))
  }
}

export default defineConfig([
  {
    input: { main: "src/cli/main.ts", importModule: "src/node/importModule.ts" },
    platform: "node",
    transform: { target: "node20.19" },
    output: {
      dir: "dist",
      cleanDir: true,
      format: "cjs",
      minify: true,
      entryFileNames: ({ name }) => (name === "main" ? "bin/chunks/main-[hash].cjs" : "bin/[name].cjs"),
      chunkFileNames: "bin/chunks/[hash].cjs"
    }
  },
  {
    input: "src/cli/launcher.ts",
    platform: "node",
    plugins: [naming],
    output: { file: "dist/bin/bxagents.cjs", format: "cjs", postBanner: "#!/usr/bin/env node", comments: false }
  }
])

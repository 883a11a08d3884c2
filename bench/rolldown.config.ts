/** Compiles the benchmark, so that any Node runs it as it is. It uses the built package, as a user would. */
import { defineConfig } from "rolldown"

export default defineConfig(
  ["main", "plain", "library", "peak"].map((name) => ({
    input: `bench/${name}.ts`,
    platform: "node" as const,
    external: [/^(bxagents|effect|@effect)(\/|$)/],
    // CommonJS starts faster, and the plain script gets every fair advantage.
    output: ["plain", "peak"].includes(name)
      ? { file: `dist/bench/${name}.cjs`, format: "cjs" as const }
      : { file: `dist/bench/${name}.js` }
  }))
)

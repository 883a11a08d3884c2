import { readFileSync } from "node:fs"
import { defineConfig } from "vitest/config"

export default defineConfig({
  plugins: [
    {
      name: "templates",
      load: (id) => (id.endsWith(".bx") ? `export default ${JSON.stringify(readFileSync(id, "utf8"))}` : null)
    }
  ],
  // Tests import the library from its source. Those that start a process use what `npm run build` made.
  resolve: {
    alias: [
      { find: /^bxagents$/, replacement: `${import.meta.dirname}/src/index.ts` },
      { find: /^bxagents\/(\w+)$/, replacement: `${import.meta.dirname}/src/$1/index.ts` }
    ]
  },
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { interval: 10, timeout: 20_000 } }
  }
})

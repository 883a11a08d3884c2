import { defineConfig } from "bxagents"
import { index, owners } from "./fixtures/recipes/policy.config.ts"

export default defineConfig({ root: "fixtures/demo", name: "demo", steps: [owners, index] })

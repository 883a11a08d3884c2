import { defineConfig, defineStep, defineTransform } from "bxagents"
import policy from "./fixtures/demo/policy.json" with { type: "json" }
import { index, owners } from "./fixtures/recipes/policy.config.ts"

/** Makes a skill. */
const glossary = defineStep({
  name: "glossary",
  inputs: [],
  outputs: ["made/"],
  run: ({ write }) => {
    const head = "description: Explains the team's own words. Use when a report has one.\nmetadata: { owner: support }"
    const terms = Object.entries(policy.glossary).map(([term, meaning]) => `- **${term}**: ${meaning}\n`)
    write("made/glossary/SKILL.md", `---\nname: glossary\n${head}\n---\n\n${terms.join("")}`)
  }
})

/** Changes one. */
const dueDays = defineTransform({
  name: "due-days",
  files: ["triage/SKILL.md"],
  run: ({ text }) => text.replace(/\{\{days\.(high|other)\}\}/g, (_, key: "high" | "other") => String(policy.days[key]))
})

export default defineConfig({
  root: "fixtures/demo",
  name: "demo",
  skills: { from: [glossary], transform: [dueDays] },
  steps: [owners, index]
})

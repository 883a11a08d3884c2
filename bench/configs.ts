/** The configs whose cost is measured. */
import type { Files } from "./project.ts"
import { configured, type Tool } from "./tools.ts"

export const trivialStep: string = 'defineStep({ name: "trivial", inputs: [], run: () => 1 })'

export const trivial = (files: Files): Tool => configured(files, `{ steps: [${trivialStep}] }`)

export const transforming = (files: Files): Tool => ({
  ...configured(
    files,
    '{ skills: { transform: [defineTransform({ name: "sign", run: ({ text }) => text + "Signed.\\n" })] } }'
  ),
  copy: false
})

/** `more` holds further keys of the config. */
export const forEachSkill = (files: Files, more = ""): Tool =>
  configured(
    files,
    `{ ${more} steps: [defineStep({ name: "measure", each: builtin.skillContents, outputs: ["sizes/"],
      run: ({ item, out }) => writeFileSync(out + "/sizes/" + item.name, item.name + item.body.length) })] }`,
    'import { writeFileSync } from "node:fs"'
  )

export const allTargets = (files: Files): Tool => ({
  ...configured(
    files,
    '{ app: false, steps: [agentFolders(), archives(), wellKnown(), plugin({ version: "1.0.0" })] }',
    'import { agentFolders, archives, plugin, wellKnown } from "bxagents/targets"'
  ),
  copy: ".build/plugin/skills"
})

const effectConfig = `import { builtin, defineConfig, defineStep } from "bxagents"
import { Effect, FileSystem } from "effect"

const step = (name: string) => defineStep({
  name,
  needs: { skills: builtin.checkDuplicates },
  inputs: ["notes/*.md"],
  outputs: [\`app/\${name}.txt\`],
  run: ({ needs, out }) => Effect.gen(function* () {
    const fs = yield* FileSystem.FileSystem
    yield* fs.writeFileString(\`\${out}/app/\${name}.txt\`, String(needs.skills.length))
  })
})

export default defineConfig({ steps: ["one", "two", "three"].map(step) })
`

/** A config with Effect and three cached steps, and their input. */
export const threeSteps: Files = { "bxagents.config.ts": effectConfig, "notes/a.md": "A note." }

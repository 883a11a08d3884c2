/** Each tool, set up for the same job and started as its npm package starts it. */
import * as fs from "node:fs"
import * as path from "node:path"
import { checkout, create, type Files, link, type Place } from "./project.ts"

export interface Tool extends Place {
  readonly name: string
  readonly command: ReadonlyArray<string>
  readonly env?: Readonly<Record<string, string>>
}

const modules = path.join(checkout, "bench/node_modules")
const node = process.execPath

const cliOf = (built: string): string => path.join(built, "dist/bin/bxagents.cjs")

const binOf = (name: string) => fs.realpathSync(path.join(modules, ".bin", name))

const withScript = (files: Files, manifest: object = {}, more: Readonly<Record<string, object>> = {}): string => {
  const json = {
    "package.json": {
      name: "project",
      packageManager: "npm@11.0.0",
      scripts: { build: "node plain.cjs" },
      ...manifest
    },
    "package-lock.json": { name: "project", lockfileVersion: 3, packages: { "": { name: "project" } } },
    ...more
  }
  const root = create({
    ...files,
    ...Object.fromEntries(Object.entries(json).map(([file, value]) => [file, JSON.stringify(value)])),
    "plain.cjs": fs.readFileSync(path.join(checkout, "dist/bench/plain.cjs"))
  })
  link(root, "node_modules", modules)
  return root
}

/** `built` is a checkout of bxagents. */
export const bxagents = (files: Files, built = checkout): Tool => {
  const root = create({ ...files, "package.json": '{ "name": "project", "type": "module" }' })
  link(root, "node_modules/bxagents", built)
  for (const name of ["effect", "@effect"]) link(root, `node_modules/${name}`, path.join(built, "node_modules", name))
  return { name: "bxagents", root, command: [node, cliOf(built), "build"] }
}

/** Another command of that bxagents, in the same project. */
export const withCommand = (tool: Tool, ...args: Array<string>): Tool => ({
  ...tool,
  command: [...tool.command.slice(0, 2), ...args],
  copy: false
})

/** bxagents with a config, which is an object's text. */
export const configured = (files: Files, config: string, preamble = ""): Tool =>
  bxagents({
    ...files,
    "bxagents.config.ts": `import { builtin, defineConfig, defineStep, defineTransform } from "bxagents"\n${preamble}\nexport default defineConfig(${config})\n`
  })

const within = (folder: string, files: Files): Files =>
  Object.fromEntries(Object.entries(files).map(([file, content]) => [`${folder}/${file}`, content]))

export const ruler = (files: Files): Tool => ({
  name: "ruler",
  root: create({ ...within(".ruler", files), ".ruler/AGENTS.md": "Be brief.\n" }),
  command: [node, binOf("ruler"), "apply", "--agents", "claude"],
  source: ".ruler/skills",
  copy: ".claude/skills"
})

export const rulesync = (files: Files): Tool => ({
  name: "rulesync",
  root: create(within(".rulesync", files)),
  command: [node, binOf("rulesync"), "generate", "--targets", "claudecode", "--features", "skills"],
  source: ".rulesync/skills",
  copy: ".claude/skills",
  rewrites: "SKILL.md"
})

export const turbo = (files: Files): Tool => ({
  name: "turbo",
  root: withScript(
    files,
    {},
    { "turbo.json": { tasks: { build: { inputs: ["skills/**", "plain.cjs"], outputs: [".build/**"] } } } }
  ),
  command: [node, binOf("turbo"), "run", "build"],
  env: { TURBO_TELEMETRY_DISABLED: "1", TURBO_NO_UPDATE_NOTIFIER: "1", TURBO_DAEMON: "false" }
})

export const nx = (files: Files): Tool => {
  const build = {
    command: "node plain.cjs",
    cache: true,
    inputs: ["{projectRoot}/skills/**", "{projectRoot}/plain.cjs"],
    outputs: ["{projectRoot}/.build"]
  }
  const root = withScript(
    files,
    { scripts: {} },
    {
      "nx.json": { neverConnectToCloud: true, analytics: false },
      "project.json": { name: "project", targets: { build } }
    }
  )
  const env = {
    NX_DAEMON: "false",
    NX_NO_CLOUD: "true",
    NX_TUI: "false",
    NX_ISOLATE_PLUGINS: "false",
    NX_CACHE_DIRECTORY: ".nx/cache",
    NX_WORKSPACE_DATA_DIRECTORY: ".nx/data"
  }
  return { name: "nx", root, command: [node, binOf("nx"), "run", "project:build"], env }
}

/** Started directly, with the variables that `npm run` would set, so that it does not pay for npm. */
export const wireit = (files: Files): Tool => {
  const build = { command: "node plain.cjs", files: ["skills/**", "plain.cjs"], output: [".build/**"] }
  const root = withScript(files, { scripts: { build: "wireit" }, wireit: { build } })
  const env = {
    npm_lifecycle_event: "build",
    npm_package_json: path.join(root, "package.json"),
    npm_config_user_agent: "npm/11.0.0",
    WIREIT_LOGGER: "quiet-ci"
  }
  return { name: "wireit", root, command: [node, binOf("wireit")], env }
}

export const plain = (files: Files): Tool => ({ name: "plain", root: withScript(files), command: [node, "plain.cjs"] })

export const rsync = (files: Files): Tool => ({
  name: "rsync",
  root: create(files),
  command: ["rsync", "-a", "--delete", "--mkpath", "skills/", ".build/app/skills/"]
})

import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { InvalidConfig, type Step } from "../index.ts"
import { target, type TargetOptions, toJson, within } from "./target.ts"

/** Each of these defaults to package.json's. */
export interface PluginOptions extends TargetOptions {
  /** package.json's name is taken without its scope. */
  readonly name?: string | undefined
  readonly version?: string | undefined
  readonly description?: string | undefined
  readonly author?: string | { readonly name: string } | undefined
}

/** Claude validates a marketplace with such a name, and then refuses to add it. */
const reserved = /^(agent-skills|claude-code-(plugins|marketplace)|claude-plugins-official|anthropic-.*)$/

const packageFields = Effect.fnUntraced(function* (root: string) {
  const Text = Schema.optional(Schema.String)
  const Fields = Schema.Struct({
    name: Text,
    version: Text,
    description: Text,
    author: Schema.optional(Schema.Union([Schema.String, Schema.Struct({ name: Text })]))
  })
  const text = yield* Effect.option(FileSystem.FileSystem.use((fs) => fs.readFileString(`${root}/package.json`)))
  if (Option.isNone(text)) return {}
  const invalid = () =>
    new InvalidConfig({
      file: "package.json",
      reason: "This is not JSON with text as its name, version and description. Mend it."
    })
  return yield* Effect.mapError(Schema.decodeUnknownEffect(Schema.fromJsonString(Fields))(text.value), invalid)
})

const manifests = Effect.fnUntraced(function* (given: PluginOptions, root: string) {
  const fields = yield* packageFields(root)
  const name = given.name ?? fields.name?.replace(/^@[^/]*\//, "")
  const version = given.version ?? fields.version
  const invalid = (key: string, reason: string) => new InvalidConfig({ key: `plugin({ ${key} })`, reason })
  if (name === undefined || !/^[a-z0-9]+(-[a-z0-9]+)*$/.test(name)) {
    return yield* invalid(
      "name",
      `A plugin's name is lower-case letters and digits with single hyphens between${name === undefined ? "" : `, and "${name}" is not`}. Give one here, or in package.json.`
    )
  }
  if (reserved.test(name)) return yield* invalid("name", `Claude reserves the name "${name}". Give another.`)
  if (!version) return yield* invalid("version", "A plugin needs a version. Give one here, or in package.json.")
  const description = given.description ?? fields.description ?? `The skills of ${name}.`
  const person = given.author ?? fields.author
  // npm writes a person as "Name <email> (url)".
  const author = { name: (typeof person === "string" ? person.replace(/\s*[<(].*/s, "") : person?.name) || name }
  return {
    "plugin.json": { $schema: "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", name, version },
    ".claude-plugin/plugin.json": { name, version, description, author },
    ".claude-plugin/marketplace.json": {
      name,
      description,
      owner: author,
      plugins: [{ name, source: "./", description }]
    },
    "gemini-extension.json": { name, version }
  }
})

/**
 * Makes `plugin/`, with the skills and a manifest for each agent that installs plugins.
 *
 * @example
 * ```ts
 * import { defineConfig } from "bxagents"
 * import { plugin } from "bxagents/targets"
 *
 * export default defineConfig({ steps: [plugin({ name: "team-skills", version: "1.0.0" })] })
 * ```
 */
export const plugin = (options: PluginOptions = {}): Step<ReadonlyArray<string | null>> => {
  const dir = options.dir ?? "plugin"
  return target(
    {
      name: "plugin",
      outputs: ["skills/", "plugin.json", ".claude-plugin/", "gemini-extension.json"].map((path) => within(dir, path)),
      each: ({ files, name }, write) => {
        for (const { content, path } of files) write(within(dir, `skills/${name}/${path}`), content)
        return name
      },
      finish: (_names, { root, write }) =>
        Effect.map(manifests(options, root), (all) =>
          Object.entries(all).forEach(([path, manifest]) => write(within(dir, path), toJson(manifest)))
        )
    },
    // Only a config file's steps are keyed on what they read, as this one does package.json.
    { ...options, isVersioned: false }
  )
}

import { hash } from "node:crypto"
import type { Step } from "../index.ts"
import { target, type TargetOptions, toJson, within } from "./target.ts"
import { zip } from "./zip.ts"

export interface IndexEntry {
  readonly name: string
  readonly type: "skill-md" | "archive"
  readonly description: string
  readonly url: string
  readonly digest: string
  readonly files: ReadonlyArray<string>
}

const schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"

const limits = { files: 1000, bytes: 50 * 2 ** 20, of: "An index" }

/**
 * Makes a static site in `site/` with both well-known indexes, from which clients install skills by URL.
 *
 * @example
 * ```ts
 * import { defineConfig } from "bxagents"
 * import { wellKnown } from "bxagents/targets"
 *
 * export default defineConfig({ steps: [wellKnown({ dir: "app/public" })] })
 * ```
 */
export const wellKnown = (options: TargetOptions = {}): Step<ReadonlyArray<IndexEntry | null>> => {
  const [current, older] = ["agent-skills", "skills"].map((name) =>
    within(options.dir ?? "site", `.well-known/${name}/`)
  ) as [string, string]
  return target<IndexEntry>(
    {
      name: "well-known",
      outputs: [current, older],
      each: async (skill, write) => {
        const { description, files, name } = skill
        for (const { content, path } of files) write(`${older}${name}/${path}`, content)
        const isAlone = files.length === 1
        // Clients look for SKILL.md at the top of an archive, and skip one that has a folder around it.
        const [url, bytes] = isAlone
          ? [`${name}/SKILL.md`, files[0]!.bytes]
          : [`${name}.zip`, await zip(skill, "", limits)]
        write(current + url, isAlone ? files[0]!.content : bytes)
        return {
          name,
          type: isAlone ? "skill-md" : "archive",
          description,
          url,
          digest: `sha256:${hash("sha256", bytes, "hex")}`,
          files: files.map(({ path }) => path)
        }
      },
      finish: (entries, { write }) => {
        write(
          `${current}index.json`,
          toJson({
            $schema: schema,
            skills: entries.map(({ description, digest, name, type, url }) => ({
              name,
              type,
              description,
              url,
              digest
            }))
          })
        )
        write(
          `${older}index.json`,
          toJson({ skills: entries.map(({ description, files, name }) => ({ name, description, files })) })
        )
      }
    },
    options
  )
}

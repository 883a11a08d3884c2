import { NotPortable, type Step } from "../index.ts"
import type { PortableSkill } from "./portableSkill.ts"
import { target, type TargetOptions, within } from "./target.ts"
import { zip } from "./zip.ts"

const limits = { files: 200, bytes: 30e6 - 1, of: "An upload" }

const objections = ({ description, files, name }: PortableSkill): Array<string> => {
  const second = files.slice(1).find(({ path }) => /(^|\/)skill\.md$/i.test(path))
  return [
    ...(/claude|anthropic/.test(name)
      ? ['The name of an upload may not hold "claude" or "anthropic". Rename the skill.']
      : []),
    ...(/<\/?[A-Za-z][^<>]*>/.test(description)
      ? ["The description of an upload may not hold XML tags. Reword it."]
      : []),
    ...(second === undefined
      ? []
      : [`An upload has exactly one SKILL.md, and this skill also has ${second.path}. Rename or exclude that.`])
  ]
}

/**
 * Makes `archives/<name>.zip` for each skill, as uploads take it.
 *
 * @example
 * ```ts
 * import { defineConfig } from "bxagents"
 * import { archives } from "bxagents/targets"
 *
 * export default defineConfig({ steps: [archives({ filter: ({ name }) => name !== "internal" })] })
 * ```
 */
export const archives = (options: TargetOptions = {}): Step<ReadonlyArray<string | null>> => {
  const folder = within(options.dir ?? "archives", "./")
  return target(
    {
      name: "archives",
      outputs: [folder],
      each: async (skill, write) => {
        const errors = objections(skill).map((reason) => new NotPortable({ file: skill.source, reason }))
        if (errors.length > 0) throw new AggregateError(errors)
        write(`${folder}${skill.name}.zip`, await zip(skill, `${skill.name}/`, limits))
        return skill.name
      }
    },
    options
  )
}

/** A skill at each stage from a file on disk to an entry in the catalog. */
import type * as Schema from "effect/Schema"
import type { CatalogEntry } from "../report/BuildReport.ts"
import type { Warning } from "../report/Warning.ts"

export const skillFileName: string = "SKILL.md"

export const isSkillFileName = (name: string): boolean => name.length === 8 && name.toLowerCase() === "skill.md"

export const largestSkillFile: number = 10 * 2 ** 20

/** What `add skill` writes, for its author to replace. */
export const placeholders: { readonly description: (name: string) => string; readonly body: string } = {
  description: (name) => `Say what ${name} does, and when to use it.`,
  body: "Write the instructions here."
}

/** Found by `scan`. */
export interface SkillFile {
  /** Which skills folder holds it: those of `skills.dirs` come first, then those of `skills.from`. */
  readonly dir: number
  /** From that folder. */
  readonly path: string
  /** From the root. */
  readonly file: string
  /** The steps that made or changed it. */
  readonly steps: ReadonlyArray<string>
  readonly digest: string
  readonly size: number
}

export type Frontmatter = Readonly<Record<string, Schema.Json>>

/** What a SKILL.md says of itself. */
export interface Document {
  /** Absent where the frontmatter gives none. */
  readonly name?: string | undefined
  readonly description: string
  readonly bodyLine: number
  readonly frontmatter: Frontmatter
  /** The line of each top-level key. */
  readonly lines: Readonly<Record<string, number>>
  readonly warnings: ReadonlyArray<Warning>
}

export interface ParsedSkill extends SkillFile {
  readonly document: Document
}

export interface NamedSkill extends ParsedSkill {
  readonly name: string
}

/** As steps get it from `check-duplicates`. */
export interface Skill extends CatalogEntry {
  readonly frontmatter: Frontmatter
}

/** As steps get it from `skill-contents`. */
export interface SkillContents extends Skill {
  /** The path of its SKILL.md from the root, as `warn` takes it. */
  readonly source: string
  readonly body: string
  /** Covers every file that is copied from the skill's folder. */
  readonly digest: string
  /** Those files, sorted, from the skill's folder. */
  readonly files: ReadonlyArray<string>
}

const isHidden = ({ frontmatter }: Document) => /^true$/i.test(String(frontmatter["disable-model-invocation"]))

export const toSkill = ({ document, name, path }: NamedSkill): Skill => {
  const { bodyLine, description, frontmatter } = document
  const skill = { name, description, path, bodyLine, frontmatter }
  return isHidden(document) ? { ...skill, hidden: true } : skill
}

export const toCatalogEntry = ({ bodyLine, description, hidden, name, path }: CatalogEntry): CatalogEntry =>
  hidden ? { name, description, path, bodyLine, hidden } : { name, description, path, bodyLine }

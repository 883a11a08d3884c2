/** What all targets share: their options, and a step that goes through the skills in their portable form. */
import { posix } from "node:path"
import { builtin, defineStep, type SkillContents, type Step, type StepContext } from "../index.ts"
import type { PortableSkill } from "./portableSkill.ts"

export interface TargetOptions {
  /** Which skills to take. Default: all. */
  readonly filter?: ((skill: SkillContents) => boolean) | undefined
  /** Where the files go, from the outDir, or from the root with `inProject`. */
  readonly dir?: string | undefined
  readonly inProject?: boolean | undefined
  /** Globs for files that may hold what looks like a secret or hidden text, from the root or the skills folder. */
  readonly allow?: ReadonlyArray<string> | undefined
}

export interface Target<A> {
  readonly name: string
  readonly outputs: ReadonlyArray<string>
  /** Writes one skill, and gives JSON for `finish`. */
  readonly each: (skill: PortableSkill, write: StepContext["write"]) => A | Promise<A>
  readonly finish?: (results: ReadonlyArray<A>, context: Pick<StepContext, "write" | "root">) => unknown
}

/** `path` within the folder `dir`, which may be `.`. A slash at its end stays. */
export const within = (dir: string, path: string): string => posix.join(dir, path)

export const toJson = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`

/** The result has what `each` gave for each skill, and `null` for one that `filter` left out. */
export const target = <A>(
  { each, finish, name, outputs }: Target<A>,
  options: TargetOptions & { readonly isVersioned?: boolean }
): Step<ReadonlyArray<A | null>> => {
  const { allow = [], dir, filter, inProject = false, isVersioned = filter === undefined } = options
  const isInApp = !inProject && outputs.some((output) => /^app\//i.test(output))
  return defineStep({
    // Two uses of one target differ in where they write, and so in their names.
    name: dir === undefined ? name : `${name} ${dir}`,
    each: builtin.skillContents,
    after: isInApp ? [] : [builtin.publish],
    outputs,
    inProject,
    cache: false,
    // Outside a config file, nothing would tell that a filter's code has changed.
    version: isVersioned ? JSON.stringify(allow) : undefined,
    run: async ({ files, item, warn, write }): Promise<A | null> => {
      if (filter !== undefined && !filter(item)) return null
      const { portableSkill } = await import("./portableSkill.ts")
      return each(await portableSkill(item, files.item, { allow, warn }), write)
    },
    finish:
      finish === undefined
        ? undefined
        : (context) =>
            finish(
              (context.results as ReadonlyArray<A | null>).filter((result) => result !== null),
              context
            )
  }) as Step<ReadonlyArray<A | null>>
}

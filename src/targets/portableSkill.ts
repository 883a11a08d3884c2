/** One skill as every agent loads it, or the reasons why it cannot be published. */
import { posix } from "node:path"
import * as Effect from "effect/Effect"
import { fileLinks, findLeaks, NotPortable, type SkillContents, type StepContext, type StepFile } from "../index.ts"
import { portableForm } from "./portableForm.ts"

export interface PortableFile {
  /** From the skill's folder. */
  readonly path: string
  readonly bytes: Uint8Array
  readonly executable: boolean
  /** What to give `write`: the file itself where it is unchanged. */
  readonly content: StepFile | Uint8Array
}

export interface PortableSkill {
  readonly name: string
  readonly description: string
  /** Its SKILL.md's path from the root, for messages. */
  readonly source: string
  /** SKILL.md comes first. */
  readonly files: ReadonlyArray<PortableFile>
}

const objections = ({ description, name }: SkillContents): Array<string> => {
  const length = [...description].length
  return [
    ...(/^[a-z0-9]+(-[a-z0-9]+)*$/.test(name) && name.length <= 64
      ? []
      : [
          `Agents take only names of up to 64 characters a-z and 0-9, with single hyphens between, and "${name}" is none. Rename the skill.`
        ]),
    ...(length >= 1 && length <= 1024
      ? []
      : [
          `Agents take descriptions of 1 to 1,024 characters, and this one has ${length}. ${length === 0 ? "Write one." : "Shorten it."}`
        ])
  ]
}

const withoutAllowed = async <A extends { readonly file: string }>(
  findings: ReadonlyArray<A>,
  allow: ReadonlyArray<string>,
  namesOf: (file: string) => ReadonlyArray<string>
) => {
  if (findings.length === 0 || allow.length === 0) return findings
  const isAllowed = (await import("picomatch")).default([...allow], { dot: true })
  return findings.filter(({ file }) => !namesOf(file).some((name) => allow.includes(name) || isAllowed(name)))
}

/** Throws an `AggregateError` of bxagents' own errors. */
export const portableSkill = async (
  skill: SkillContents,
  given: ReadonlyArray<StepFile>,
  { allow, warn }: { readonly allow: ReadonlyArray<string>; readonly warn: StepContext["warn"] }
): Promise<PortableSkill> => {
  const { description, name, source } = skill
  const [folder, mainName] = [posix.dirname(source), posix.basename(skill.path)]
  const fileOf = (path: string) => (path === mainName ? source : `${folder}/${path}`)
  const all = await Promise.all(
    given.map(async (content) => ({
      path: content.path,
      bytes: await content.bytes(),
      executable: content.executable,
      content
    }))
  )
  const leaks = all.flatMap(({ bytes, path }) => findLeaks(fileOf(path), bytes))
  const errors = [
    ...objections(skill).map((reason) => new NotPortable({ file: source, reason })),
    ...(await withoutAllowed(leaks, allow, (file) => [
      file,
      posix.join(posix.dirname(skill.path), posix.relative(folder, file)),
      posix.relative(folder, file)
    ]))
  ]
  if (errors.length > 0) throw new AggregateError(errors)

  for (const { bytes, path } of all.filter(
    (file) =>
      /\.md$/i.test(file.path) &&
      Buffer.from(file.bytes.buffer, file.bytes.byteOffset, file.bytes.length).includes("../")
  )) {
    for (const { line, target } of await Effect.runPromise(fileLinks(new TextDecoder().decode(bytes)))) {
      const [first, second] = posix.join(posix.dirname(path), target).split("/")
      // A link into another skill's folder holds, as long as that skill is published too.
      if (first !== ".." || (second !== ".." && posix.join(posix.dirname(path), target).endsWith("/SKILL.md"))) continue
      const file = fileOf(path)
      warn({
        _tag: "LinkNotCopied",
        file,
        line: line + 1,
        message: `${file}:${line + 1}: This links to ${target}, outside the skill, and each skill is published on its own. Move that file into the skill's folder.`
      })
    }
  }

  const main = all.find(({ path }) => path === mainName)!
  const bytes = portableForm(skill, main.bytes)
  return {
    name,
    description,
    source,
    files: [
      { ...main, path: "SKILL.md", bytes, content: bytes === main.bytes ? main.content : bytes },
      ...all.filter((file) => file !== main)
    ]
  }
}

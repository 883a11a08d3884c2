import { expect, it } from "@effect/vitest"
import { Result } from "effect"
import { parse, stringify } from "yaml"
import { bodyOf, decodeText } from "../../src/skills/text.ts"
import { portableForm } from "../../src/targets/portableForm.ts"
import { awkwardText, oneOf, seeded } from "../support/arbitraries.ts"
import { readBytes } from "../support/readSkill.ts"

/** As a target gets it; `undefined` for a file that a build refuses. */
const contentsOf = (bytes) =>
  Result.getOrUndefined(
    Result.map(readBytes(bytes), (document) => ({
      ...document,
      name: document.name ?? "folder",
      body: bodyOf(decodeText(bytes), document.bodyLine)
    }))
  )

it.prop(
  "whatever is accepted is read the same by a strict YAML parse, and publishing it again changes no byte",
  [
    oneOf("", "\uFEFF", "\n \n"),
    oneOf("name: a\n", "Name: a\n", "name: 007\n", "name: no\n", ""),
    awkwardText,
    oneOf(true, false),
    oneOf("", "hint: [a] [b]\n", "x: &x 1\ny: *x\n", "list:\n- a\n- b\n"),
    oneOf("\n", "\r\n", "\r")
  ],
  ([start, name, text, isRaw, more, lineEnd]) => {
    const description = isRaw ? `description: ${text}\n` : stringify({ description: text })
    const bytes = Buffer.from(`${start}---\n${name}${description}${more}---\nThe body.\n`.replaceAll("\n", lineEnd))
    const skill = contentsOf(bytes)
    if (skill === undefined || !/^[a-z0-9]+$/.test(skill.name) || skill.description === "") return
    const published = Buffer.from(portableForm(skill, bytes))
    const [, yaml, body] = /^---\r?\n([^]*?\n)---\r?\n([^]*)$/.exec(published.toString())
    const { description: read, name: readName, ...others } = parse(yaml, { strict: true })
    const { description: _, name: _name, Name: _capital, ...kept } = skill.frontmatter
    expect([readName, read.trim(), others, body]).toEqual([skill.name, skill.description, kept, skill.body])
    expect(portableForm(contentsOf(published), published)).toBe(published)
  },
  seeded(1500)
)

it("a file that is portable keeps its bytes, and in any other each sound entry keeps its spelling", () => {
  const formOf = (text) => Buffer.from(portableForm(contentsOf(Buffer.from(text)), Buffer.from(text))).toString()
  const sound = "---\r\n# Ours\r\ndescription: >-\r\n  D\r\nname: a\r\n---\r\nBody"
  expect(formOf(sound)).toBe(sound)
  expect(formOf("---\ndescription: Use when: asked\nversion: 1.10\n---\nBody")).toBe(
    '---\nname: folder\ndescription: "Use when: asked"\nversion: 1.10\n---\nBody'
  )
})

/** What was most likely meant to be a skill, and is none. */
import * as Effect from "effect/Effect"
import { join, nameOf, parentOf } from "../disk/paths.ts"
import { Contents } from "../files/Contents.ts"
import type { Files } from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import { smallFileBytes } from "../files/Walk.ts"
import { type IoFailed, LinkSavedAsText } from "../report/Errors.ts"
import { type Warning, warning } from "../report/Warning.ts"
import type { Discovery } from "./discover.ts"
import { isSkillFileName } from "./Skill.ts"
import { decodeText } from "./text.ts"

export const longestLink: number = 1024

/** Without links, git checks one out as a file that holds just its target, with no line end. */
export const linkTarget = (text: string): string | undefined =>
  text.length <= longestLink && /^(?:\.\.?\/[^\0\r\n]*|(?![a-z]+:\/\/)[^\s\0]*\/[^\s\0]+|[\w.-]+\.md)$/i.test(text)
    ? text
    : undefined

const looksLikeSkillFile = (name: string) =>
  /^(?:skil+s?|skill[-_ ]?(?:md|\(?\d\)?|copy))\s*(?:\.(?:md|mdx|mdc|markdown|txt))*\s*$/i.test(name)

const describesSkill = (text: string) => {
  const frontmatter = /^\s*---\s*$([^]*?)^---\s*$/m.exec(text.slice(0, 2 ** 16))
  return frontmatter?.index === 0 && /^name\s*:/im.test(frontmatter[1]!) && /^description\s*:/im.test(frontmatter[1]!)
}

/** `isTaken` tells whether another skills folder has a skill at that path. */
export const nearMisses = Effect.fnUntraced(function* (
  files: Files,
  { others }: Discovery,
  isTaken: (path: string) => boolean
): Effect.fn.Return<
  { readonly problems: Array<LinkSavedAsText>; readonly warnings: Array<Warning> },
  IoFailed,
  Contents
> {
  const problems: Array<LinkSavedAsText> = []
  const warnings = new Map<string, Warning>()
  const warn = (path: string, text: string) =>
    warnings.set(path, warning("AlmostASkill", text, { file: files.originOf(path).file }))
  const unread: Array<{ readonly path: string; readonly file: Tree.File }> = []

  for (const [path, node] of others) {
    if (node.kind === "file" && node.size <= smallFileBytes && !isSkillFileName(nameOf(path))) {
      if (node.size <= longestLink || (parentOf(path) === "" && /\.md$/i.test(path))) unread.push({ path, file: node })
    }
    if (node.kind !== "folder") continue
    if (node.count === 0 && !isTaken(path)) {
      warn(
        path,
        "This folder holds nothing to copy, so it is no skill. If it is a submodule, run `git submodule update --init`. Otherwise remove it."
      )
    }
    node.entries.forEach((inner, name) => {
      const isLikely = looksLikeSkillFile(name) || name === `${nameOf(path)}.md`
      if (inner.kind !== "file" || !isLikely) return
      if (looksLikeSkillFile(name))
        warn(join(path, name), "A skill's file is called SKILL.md, so this one is not loaded. Rename it.")
      else if (inner.size <= smallFileBytes) unread.push({ path: join(path, name), file: inner })
    })
  }

  const readings = yield* (yield* Contents).read(files, unread, (content, { path }) => {
    const text = decodeText(content)
    const isSibling =
      !text.includes("/") && text !== "" && Tree.at(files.tree, join(parentOf(path), text))?.kind === "folder"
    const target = isSibling
      ? text
      : /^\.\.?\//.test(text) || !nameOf(path).includes(".")
        ? linkTarget(text)
        : undefined
    return { path, target, isSkill: /\.md$/i.test(path) && describesSkill(text) }
  })
  for (const { isSkill, path, target } of readings) {
    if (target !== undefined) problems.push(new LinkSavedAsText({ file: files.originOf(path).file, target }))
    else if (isSkill) {
      warn(
        path,
        `This has a skill's frontmatter, but is not loaded. Move it to ${parentOf(path) || path.slice(0, -".md".length)}/SKILL.md.`
      )
    }
  }
  return { problems, warnings: [...warnings.values()] }
})

/** What only `check` looks for: breaches of the Agent Skills rules, dead links, leaks, and a catalog that costs too much. */
import * as Effect from "effect/Effect"
import * as Layout from "../coldbox/layout.ts"
import { contains, join, parentOf } from "../disk/paths.ts"
import { Run } from "../disk/Run.ts"
import { Contents, type Entry } from "../files/Contents.ts"
import type { Files } from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"
import type { IoFailed } from "../report/Errors.ts"
import { type Warning, warning } from "../report/Warning.ts"
import { counted } from "../report/wording.ts"
import { findLeaks } from "./leaks.ts"
import { linksIn } from "./markdownLinks.ts"
import { estimateTokens, heavyCatalogTokens } from "./tokens.ts"
import { appFiles } from "./published.ts"
import { checkRules } from "./rules.ts"
import { type NamedSkill, placeholders, toSkill } from "./Skill.ts"
import type { Findings } from "./Sources.ts"
import { bodyOf, decodeText } from "./text.ts"

/** A larger file is data, and is not searched. */
const largestText = 32 * 2 ** 20

const deadLink = Effect.fnUntraced(function* (file: string, target: string, line: number) {
  const { platform } = yield* Run
  const inSource = yield* Effect.orElseSucceed(platform.stat(platform.resolve(parentOf(file), target)), () => undefined)
  return inSource === undefined
    ? warning("BrokenLink", `This links to ${target}, which does not exist. Add the file, or mend the link.`, {
        file,
        line
      })
    : warning(
        "LinkNotCopied",
        `This links to ${target}, which will not be in the app. Move it into the skill's folder. If it is a dot name or git ignores it, name it in \`alsoCopy\`.`,
        { file, line }
      )
})

const isUnwritten = ({ document, name }: NamedSkill, body: string) =>
  body.includes(placeholders.body) || document.description === placeholders.description(name)

const unwrittenText = "This skill still has the text that `add skill` wrote. Write its description and instructions."

/** Reads every file of the skills, for leaks, placeholders and dead links. */
const searchFiles = Effect.fnUntraced(function* (copied: Files, all: ReadonlyArray<NamedSkill>) {
  const { outDir, platform } = yield* Run
  const skills = new Map(all.map((skill) => [join(Layout.skillsFolder, parentOf(skill.path)), skill]))
  const isCopied = (folder: string, target: string) => {
    const inApp = platform.resolve(outDir, folder, target)
    return contains(outDir, inApp) && Tree.at(copied.tree, inApp.slice(outDir.length)) !== undefined
  }

  const search = (content: Uint8Array, { path }: Entry) => {
    const { file } = copied.originOf(path)
    const warnings = findLeaks(file, content).map(({ _tag, line, message }): Warning => ({ _tag, message, file, line }))
    if (!/\.(md|markdown)$/i.test(path)) return { warnings, deadLinks: [] }
    let folder = parentOf(path)
    while (folder !== "" && !skills.has(folder)) folder = parentOf(folder)
    const skill = skills.get(folder)
    if (skill === undefined) return { warnings, deadLinks: [] }
    const isMain = join(Layout.skillsFolder, skill.path) === path
    const firstLine = isMain ? skill.document.bodyLine : 1
    const body = bodyOf(decodeText(content), firstLine)
    if (isMain && isUnwritten(skill, body)) warnings.push(warning("PlaceholderText", unwrittenText, { file }))
    // Agents also read a path as one from the skill's folder.
    const leadsSomewhere = (target: string) => isCopied(parentOf(path), target) || isCopied(folder, target)
    const links = linksIn(body, leadsSomewhere)
    return { warnings, deadLinks: links.map(({ line, target }) => deadLink(file, target, firstLine + line)) }
  }
  const files = Tree.files(Tree.folderAt(copied.tree, Layout.skillsFolder), Layout.skillsFolder)
  const entries = files.map(([path, file]) => ({ path, file })).filter(({ file }) => file.size <= largestText)
  const found = yield* (yield* Contents).read(copied, entries, search)
  return [
    ...found.flatMap(({ warnings }) => warnings),
    ...(yield* Effect.all(found.flatMap(({ deadLinks }) => deadLinks)))
  ]
})

export const lint = Effect.fnUntraced(function* (
  named: Findings<NamedSkill>,
  makesApp: boolean
): Effect.fn.Return<Array<Warning>, IoFailed, Run | Contents> {
  const { platform } = yield* Run
  const copied = appFiles(named)
  const warnings = [...named.skills.flatMap(checkRules), ...(yield* searchFiles(copied, named.skills))]

  const wellKnown = "app/public/.well-known"
  if (
    makesApp &&
    Tree.at(copied.tree, wellKnown) === undefined &&
    (yield* platform.stat(platform.resolve(wellKnown))) !== undefined
  ) {
    warnings.push(
      warning(
        "DotNameSkipped",
        `Dot names are not copied. To serve this one, add \`alsoCopy: ["${wellKnown}"]\` to the config.`,
        { file: wellKnown }
      )
    )
  }
  const tokens = estimateTokens(named.skills.map(toSkill))
  if (tokens > heavyCatalogTokens) {
    warnings.push(
      warning(
        "LargeCatalog",
        `The skills' names and descriptions add about ${counted(tokens, "token")} to every model call. Shorten descriptions, exclude skills, or set \`disable-model-invocation: true\` on some.`
      )
    )
  }
  return warnings
})

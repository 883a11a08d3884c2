/** The projects that are measured, and the check of their output. */
import { execFileSync } from "node:child_process"
import { randomBytes } from "node:crypto"
import * as fs from "node:fs"
import * as os from "node:os"
import * as path from "node:path"

export type Files = Readonly<Record<string, string | Uint8Array>>

export const checkout: string = process.cwd()

export const scratch: string = fs.mkdtempSync(path.join(os.tmpdir(), "bxagents-bench-"))
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }))

const prose = (topic: string, lines: number) =>
  Array.from({ length: lines }, (_, line) => `Step ${line} of ${topic}: read the request, then answer it.\n`).join("")

/** Five files in three folders for each skill, of 0.3 to 8 KB. */
export const skills = (count: number): Files =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => {
      const name = `skill-${index}`
      const frontmatter = `---\nname: ${name}\ndescription: Handles topic ${index}. Use it when the user asks about that topic.\n---\n`
      return [
        [
          `skills/${name}/SKILL.md`,
          `${frontmatter}See [the guide](references/guide.md).\n\n${prose(name, 20 + (index % 100))}`
        ],
        ...["guide", "examples", "limits"].map((page) => [
          `skills/${name}/references/${page}.md`,
          prose(`${name} ${page}`, 10 + (index % 50))
        ]),
        [`skills/${name}/scripts/run.py`, prose(`${name} script`, 5)]
      ]
    }).flat()
  )

export const hugeFiles = (count: number, megabytes: number): Files => ({
  ...skills(1),
  ...Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`skills/skill-0/model-${index}.bin`, randomBytes(megabytes * 2 ** 20)])
  )
})

export const filesIn = (folder: string, at: string): Files =>
  Object.fromEntries(
    fs
      .readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((file) => !/(^|\/)\./.test(file) && fs.statSync(path.join(folder, file)).isFile())
      .map((file) => [`${at}/${file}`, fs.readFileSync(path.join(folder, file))])
  )

/** A committed git repository, which lets turbo and nx take their fastest path. */
export const create = (files: Files): string => {
  const root = fs.mkdtempSync(path.join(scratch, "project-"))
  const all = { ".gitignore": "node_modules\n.build\n.turbo\n.nx\n.wireit\n", ...files }
  for (const [file, content] of Object.entries(all)) {
    fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true })
    fs.writeFileSync(path.join(root, file), content)
  }
  const git = (...args: Array<string>) =>
    execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", ...args], {
      cwd: root
    })
  git("init", "-q")
  git("add", "--", ".", ":!*.bin")
  git("commit", "-qm", "Add the project")
  return root
}

export const link = (root: string, name: string, target: string): void => {
  fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true })
  fs.symlinkSync(target, path.join(root, name))
}

export interface Place {
  readonly root: string
  /** Where the skills lie. Default: `skills`. */
  readonly source?: string
  /** Where their exact copy ends up. Default: `.build/app/skills`. `false` where there is none to compare. */
  readonly copy?: string | false
  /** The name of files that the tool changes on purpose. */
  readonly rewrites?: string
}

let edits = 0

/** Changes the body of one skill, to a text that no cache has seen. Gives the file. */
export const edit = ({ root, source = "skills" }: Place): string => {
  const folders = fs
    .readdirSync(path.join(root, source))
    .filter((folder) => fs.existsSync(path.join(root, source, folder, "SKILL.md")))
  const file = `${source}/${folders[folders.length >> 1]}/SKILL.md`
  fs.appendFileSync(path.join(root, file), `Edit ${++edits}.\n`)
  return file
}

/** Throws unless the output holds exactly the sources. */
export const verify = ({ copy = ".build/app/skills", rewrites, root, source = "skills" }: Place): void =>
  void (
    copy !== false &&
    execFileSync("diff", ["-rq", ...(rewrites === undefined ? [] : ["-x", rewrites]), source, copy], { cwd: root })
  )

/** The job as a competent script does it: parse the frontmatter, validate the names, wipe, copy. Each task runner is given this to run. */
import * as fs from "node:fs"
import { parse } from "yaml"

const names = new Map<string, string>()
for (const folder of fs.readdirSync("skills")) {
  const file = `skills/${folder}/SKILL.md`
  if (!fs.existsSync(file)) continue
  const frontmatter = /^---\r?\n([^]*?)\r?\n---/.exec(fs.readFileSync(file, "utf8"))?.[1]
  const name: string = parse(frontmatter ?? "")?.name ?? folder
  if (names.has(name)) throw new Error(`${file} and ${names.get(name)} share a name`)
  names.set(name, file)
}

/** Reading and writing is faster than `fs.copyFileSync` for small files. */
const copy = (from: string, to: string) => {
  fs.mkdirSync(to, { recursive: true })
  for (const entry of fs.readdirSync(from, { withFileTypes: true })) {
    if (entry.name.startsWith(".")) continue
    if (entry.isDirectory()) copy(`${from}/${entry.name}`, `${to}/${entry.name}`)
    else fs.writeFileSync(`${to}/${entry.name}`, fs.readFileSync(`${from}/${entry.name}`))
  }
}

fs.rmSync(".build", { recursive: true, force: true })
copy("skills", ".build/app/skills")
fs.writeFileSync(".build/app/skills.json", JSON.stringify([...names]))

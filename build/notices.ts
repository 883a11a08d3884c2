import * as fs from "node:fs"
import * as path from "node:path"
import type { Plugin } from "rolldown"

const noticeOf = (folder: string): string => {
  const { author, license, name, version } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"))
  const files = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
  const texts = files.map((file) => fs.readFileSync(path.join(folder, file), "utf8").trim())
  return [`${name} ${version} (${license})`, ...(texts.length > 0 ? texts : [`By ${author?.name ?? author}.`])].join(
    "\n\n"
  )
}

/** Writes the licence of each package that has code in the bundle into `fileName`. */
export const notices = (fileName: string): Plugin => ({
  name: "notices",
  generateBundle(_options, bundle) {
    const modules = Object.values(bundle).flatMap((chunk) => (chunk.type === "chunk" ? chunk.moduleIds : []))
    const folders = new Set(
      modules.flatMap((id) => /^.*[/\\]node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/.exec(id)?.[0] ?? [])
    )
    const parts = [
      "The command line in this folder holds code of these packages.",
      ...[...folders].map(noticeOf).toSorted()
    ]
    this.emitFile({ type: "asset", fileName, source: `${parts.join(`\n\n${"-".repeat(80)}\n\n`)}\n` })
  }
})

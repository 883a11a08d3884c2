/** Fills the templates in. Their wiring has run on the real runtime; docs/app.md gives the reason for each part. */
import type { CatalogEntry } from "../report/BuildReport.ts"
import type { GeneratedPath } from "./layout.ts"
import { toLiteral, toMembers } from "./literal.ts"
import { type AppSettings, skillsDirectory, type Struct, takeMember } from "./settings.ts"
import agents from "./templates/Agents.bx"
import application from "./templates/Application.bx"
import chat from "./templates/Chat.bx"
import config from "./templates/ColdBox.bx"
import main from "./templates/Main.bx"
import tool from "./templates/Tool.bx"

/** In one pass, so that users' text is never taken for a gap. */
const fill = (template: string, gaps: Readonly<Record<string, string>>, pattern: RegExp): string =>
  template.replace(pattern, (gap) => gaps[gap]!)

const configOf = ({ coldbox, mappings, moduleSettings, name }: AppSettings): string => {
  const [bxai = {}, otherModules] = takeMember(moduleSettings, "bxai")
  const [, ownSettings] = takeMember(bxai as Struct, "skillsDirectory")
  const [appName = name, otherSettings] = takeMember(coldbox, "appName")
  const bxaiMembers = [`skillsDirectory : ${toLiteral(skillsDirectory)}`, ...toMembers(ownSettings)]
  const end = "\n\t\t}"
  const gaps = {
    '"COLDBOX_SETTINGS"': `{ ${[`appName : ${toLiteral(appName)}`, ...toMembers(otherSettings)].join(", ")} }`,
    '"MODULE_SETTINGS"': [`bxai : { ${bxaiMembers.join(", ")} }`, ...toMembers(otherModules)].join(",\n\t\t\t"),
    [end]: Object.keys(mappings).length === 0 ? end : `${end}\n\t\tvariables.mappings = ${toLiteral(mappings)}`
  }
  return fill(config, gaps, /"[A-Z_]+"|\n\t\t\}/g)
}

const applicationOf = ({ mappings, name }: AppSettings): string => {
  const lines = Object.entries(mappings).map(
    ([mapping, path]) =>
      `\tthis.mappings[ ${toLiteral(mapping)} ] = getCanonicalPath( variables.appRoot & ${toLiteral(path)} )\n`
  )
  const lastMapping = '& "tools"\n'
  return fill(
    application,
    { '"APP_NAME"': toLiteral(name), [lastMapping]: lastMapping + lines.join("") },
    /"APP_NAME"|& "tools"\n/g
  )
}

const entryOf = ({ bodyLine, description, hidden, name, path }: CatalogEntry) =>
  `  { "name": ${JSON.stringify(name)}, "description": ${JSON.stringify(description)}, "path": ${JSON.stringify(path)}, "bodyLine": ${bodyLine}${hidden ? ', "hidden": true' : ""} }`

/** Each file's text, by its path in the app. */
export const generate = (
  settings: AppSettings,
  skills: ReadonlyArray<CatalogEntry>
): Readonly<Record<GeneratedPath, string>> => ({
  "config/ColdBox.bx": configOf(settings),
  "config/skills.json": skills.length === 0 ? "[]\n" : `[\n${skills.map(entryOf).join(",\n")}\n]\n`,
  "public/Application.bx": applicationOf(settings),
  "public/index.bxm": "",
  "bxagents/Agents.bx": agents,
  "bxagents/Tool.bx": tool,
  "handlers/Main.bx": main,
  "handlers/Chat.bx": chat
})

/** Where everything goes in the outDir. */
import { contains, fold, join } from "../disk/paths.ts"
import * as Files from "../files/Files.ts"
import * as Tree from "../files/Tree.ts"

export const appFolder: string = "app"
export const skillsFolder: string = "app/skills"
export const toolsFolder: string = "app/tools"
export const catalogPath: string = "app/config/skills.json"

/** A running app reloads when this file in the outDir's marker changes. */
export const publishedMark: string = "published"

const wiring = [
  "config/ColdBox.bx",
  "config/skills.json",
  "public/Application.bx",
  "public/index.bxm",
  "bxagents/Agents.bx",
  "bxagents/Tool.bx"
] as const
const handlers = ["handlers/Main.bx", "handlers/Chat.bx"] as const

/** From the app. */
export type GeneratedPath = (typeof wiring)[number] | (typeof handlers)[number]

export const isInApp = (output: string): boolean => contains(appFolder, fold(output))

/** `own` is the project's `app/`. A handler in it takes the place of the generated one. */
export const generatedPaths = (own: Tree.Folder): Array<GeneratedPath> => [
  ...wiring,
  ...handlers.filter((path) => Tree.at(own, path)?.kind !== "file")
]

export const generatedOwner: string = "the generated app"

/** The places that nothing else may write to, even in a project without skills or tools. */
export const reserved = (own: Tree.Folder): Array<Files.Files> => [
  Files.reserved(
    generatedOwner,
    generatedPaths(own).map((path) => join(appFolder, path))
  ),
  Files.reserved("the copy of the skills", [skillsFolder]),
  Files.reserved("the copy of the tools", [toolsFolder])
]

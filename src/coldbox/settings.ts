/** The settings that go into the generated app, and what they may not do. */
import * as Predicate from "effect/Predicate"
import { bare, fold, isAbsolute } from "../disk/paths.ts"
import type { Issue } from "../report/issues.ts"
import { variableIn } from "./FromEnv.ts"
import * as Literal from "./literal.ts"

export type Struct = Readonly<Record<string, Literal.Setting>>

export interface AppSettings {
  readonly name: string
  readonly coldbox: Struct
  readonly moduleSettings: Struct
  /** From a name that starts with `/` to a path from the generated app. */
  readonly mappings: Readonly<Record<string, string>>
}

export const skillsDirectory: string = "/skills"

const ownMappings = ["/app", skillsDirectory, "/tools"]

/** Splits off one member, whose key is matched as BoxLang does it: in any letter case. */
export const takeMember = <A>(struct: Readonly<Record<string, A>>, key: string): [A | undefined, Record<string, A>] => {
  const members = Object.entries(struct)
  const isIt = ([name]: readonly [string, A]) => fold(name) === fold(key)
  return [members.find(isIt)?.[1], Object.fromEntries(members.filter((member) => !isIt(member)))]
}

const bxaiIssues = (moduleSettings: Readonly<Record<string, unknown>>): Array<Issue> => {
  const [bxai = {}] = takeMember(moduleSettings, "bxai")
  if (!Predicate.isObject(bxai) || variableIn(bxai) !== undefined)
    return [{ key: "moduleSettings.bxai", reason: "Expected an object of bx-ai's settings." }]
  const [directory = skillsDirectory] = takeMember(bxai, "skillsDirectory")
  if (directory === skillsDirectory) return []
  return [
    {
      key: "moduleSettings.bxai.skillsDirectory",
      reason: 'This is always "/skills". Remove it; `skills.dirs` says where skills come from.'
    }
  ]
}

const mappingIssues = ([name, path]: readonly [string, string]): Array<Issue> => {
  const issue = (reason: string) => [{ key: `mappings.${name}`, reason }]
  if (!name.startsWith("/")) return issue(`A mapping's name starts with a slash. Write "/${name}".`)
  if (ownMappings.includes(bare(fold(name)))) return issue("The generated app declares this mapping itself. Remove it.")
  if (isAbsolute(path))
    return issue("Give a path relative to the generated app, or put this mapping in the runtime's boxlang.json.")
  return []
}

export const settingsIssues = (given: {
  readonly name?: string | undefined
  readonly coldbox?: Readonly<Record<string, unknown>> | undefined
  readonly moduleSettings?: Readonly<Record<string, unknown>> | undefined
  readonly mappings?: AppSettings["mappings"] | undefined
}): Array<Issue> => {
  const { coldbox = {}, mappings = {}, moduleSettings = {}, name = "" } = given
  return [
    ...Object.entries({ name, coldbox, moduleSettings, mappings }).flatMap(([key, value]) =>
      Literal.issues(value, [key])
    ),
    ...bxaiIssues(moduleSettings),
    ...Object.entries(mappings).flatMap(mappingIssues)
  ]
}

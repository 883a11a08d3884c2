/** Warnings never fail a build. They are plain JSON, so that a fresh step can repeat them from the state as they are. */
import * as Schema from "effect/Schema"
import { formatLocation, type Location } from "./Location.ts"

export const WarningTag = Schema.Literals([
  "MissingDescription",
  "FrontmatterRepaired",
  "ValueCutAtComment",
  "SkillFileCase",
  "NestedSkillIgnored",
  "SkillShadowed",
  "MissingSkillsFolder",
  "AlmostASkill",
  "NoSkills",
  "IgnoredFilesSkipped",
  "UnmatchedExclude",
  "SetAside",
  "FilesKept",
  "StepWarning",
  "UnmatchedInput",
  "UndeclaredOutput",
  "EmptyOutput",
  "CacheFailed",
  "WatchLoop",
  "MissingName",
  "InvalidSkillName",
  "NameUnlikeFolder",
  "FieldTooLong",
  "InvalidField",
  "MisspeltField",
  "PlaceholderText",
  "BrokenLink",
  "LinkNotCopied",
  "DotNameSkipped",
  "LargeCatalog",
  "SecretFound",
  "HiddenText"
])
export type WarningTag = typeof WarningTag.Type

export const Warning = Schema.Struct({
  _tag: WarningTag,
  message: Schema.String,
  file: Schema.optional(Schema.String),
  line: Schema.optional(Schema.Int),
  column: Schema.optional(Schema.Int),
  files: Schema.optional(Schema.Array(Schema.String)),
  step: Schema.optional(Schema.String)
})
export type Warning = typeof Warning.Type

export const warning = (
  tag: WarningTag,
  text: string,
  about: Location & Pick<Warning, "files" | "step"> = {}
): Warning => ({ _tag: tag, message: about.file === undefined ? text : `${formatLocation(about)}: ${text}`, ...about })

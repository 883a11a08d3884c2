/** Everything that can make a build fail. Each error is plain data, and its message names the place and the mend. */
import * as Schema from "effect/Schema"
import { describeCause } from "./cause.ts"
import { formatLocation } from "./Location.ts"
import { madeBy } from "./wording.ts"

const file = Schema.String
const files = Schema.Array(Schema.String)
const reason = Schema.String
/** The steps that made or changed the file, where it is not as its source has it. */
const steps = Schema.optional(Schema.Array(Schema.String))

export class DuplicateSkillName extends Schema.TaggedError<DuplicateSkillName>()("DuplicateSkillName", {
  name: Schema.String,
  files,
  steps
}) {
  override get message(): string {
    return `${this.files.join(" and ")} share the skill name "${this.name}" (in any letter case). Give each its own \`name:\`.${madeBy(this.steps)}`
  }
}

export class DuplicateToolName extends Schema.TaggedError<DuplicateToolName>()("DuplicateToolName", {
  name: Schema.String,
  files
}) {
  override get message(): string {
    return `${this.files.join(" and ")} share the tool name "${this.name}" (in any letter case). Rename all but one.`
  }
}

export class InvalidToolPath extends Schema.TaggedError<InvalidToolPath>()("InvalidToolPath", { file }) {
  override get message(): string {
    return `${this.file}: bx-ai cannot scan a tool with a dot in its name or in a folder above it. Rename it without the dot.`
  }
}

export class InvalidFrontmatter extends Schema.TaggedError<InvalidFrontmatter>()("InvalidFrontmatter", {
  file,
  line: Schema.Int,
  column: Schema.Int,
  reason,
  steps
}) {
  override get message(): string {
    return `${formatLocation(this)}: ${this.reason}${madeBy(this.steps)}`
  }
}

export class InvalidEncoding extends Schema.TaggedError<InvalidEncoding>()("InvalidEncoding", {
  file,
  line: Schema.Int,
  /** Where the bytes show it. */
  encoding: Schema.optional(Schema.String),
  steps,
  /** The transform whose `files` match it. */
  transform: Schema.optional(Schema.String)
}) {
  override get message(): string {
    const what = this.encoding === undefined ? "another encoding than UTF-8" : this.encoding
    const other =
      this.transform === undefined ? "" : `, or leave it out of the \`files\` of the transform "${this.transform}"`
    return `${formatLocation(this)}: This file is in ${what}. Save it as UTF-8${other}.${madeBy(this.steps)}`
  }
}

export class InvalidSkillPath extends Schema.TaggedError<InvalidSkillPath>()("InvalidSkillPath", { file }) {
  override get message(): string {
    return `${this.file}: BoxLang cannot open a skill with a backslash in its path. Rename it without the backslash.`
  }
}

export class LinkSavedAsText extends Schema.TaggedError<LinkSavedAsText>()("LinkSavedAsText", {
  file,
  target: Schema.String
}) {
  override get message(): string {
    return `${this.file}: This is a link to ${this.target} that git checked out as a text file. Run \`git config core.symlinks true\`, delete the file and check it out again. On Windows, turn Developer Mode on first.`
  }
}

export class UnsafeSymlink extends Schema.TaggedError<UnsafeSymlink>()("UnsafeSymlink", {
  file,
  target: Schema.String,
  reason: Schema.Literals(["outside", "hidden", "ignored", "outDir"])
}) {
  override get message(): string {
    const why = {
      outside: "outside the workspace. Remove the link, or add the target's folder to `allowLinksTo`",
      hidden: "behind a dot name, where secrets live. Remove the link, or add the dot folder to `allowLinksTo`",
      ignored: "ignored by git, and so may be private. Remove the link, or add the target's folder to `allowLinksTo`",
      outDir: "in the outDir. Point the link at a source"
    }
    return `${this.file}: This link leads to ${this.target}, which is ${why[this.reason]}.`
  }
}

export class BrokenSymlink extends Schema.TaggedError<BrokenSymlink>()("BrokenSymlink", {
  file,
  target: Schema.optional(Schema.String)
}) {
  override get message(): string {
    const where = this.target === undefined ? "nowhere" : `to ${this.target}, which does not exist`
    return `${this.file}: This link leads ${where}. Restore its target, or remove it.`
  }
}

export class SymlinkCycle extends Schema.TaggedError<SymlinkCycle>()("SymlinkCycle", { file }) {
  override get message(): string {
    return `${this.file}: This link leads back to itself or to a folder that holds it. Point it elsewhere, or remove it.`
  }
}

export class UnsupportedFile extends Schema.TaggedError<UnsupportedFile>()("UnsupportedFile", {
  file,
  reason: Schema.Literals(["special", "link", "notFolder"])
}) {
  override get message(): string {
    const why = {
      special: "A FIFO, socket or device cannot be copied. Remove it, or exclude it.",
      link: "Outputs are real files, and this is a link. Write a copy instead, as `cp -L` does.",
      notFolder: "This must be a folder. Rename or remove it."
    }
    return `${this.file}: ${why[this.reason]}`
  }
}

const ioAdvice: Readonly<Record<string, string>> = {
  EACCES: "Check its permissions",
  EPERM: "Check its permissions, and close any program that holds it open",
  EBUSY: "Close the program that holds it open",
  ENOSPC: "Free some disk space",
  ENOENT: "It vanished during the build, or its name is not UTF-8. Restore or rename it",
  ENOTEMPTY: "Something wrote into the outDir meanwhile. Make each step write under `out` ($BXAGENTS_OUT)",
  WATCHES: "Raise the system's limit on watched folders, such as fs.inotify.max_user_watches",
  CHANGED: "It kept changing during the build. Let the writer finish; a step that changes skills should be a transform",
  NESTED:
    "A step of this project's running build started this one, which would wait for it for ever. Take the build out of that step, or out of the npm script that it runs"
}

export class IoFailed extends Schema.TaggedError<IoFailed>()("IoFailed", {
  file,
  operation: Schema.String,
  /** The system's code, such as `EACCES`, or one of ours: `CHANGED`, `NESTED` or `WATCHES`. */
  code: Schema.String
}) {
  override get message(): string {
    const advice = ioAdvice[this.code] ?? "Check the file and its disk"
    return `${this.file}: Could not ${this.operation} it (${this.code}). ${advice}, then build again.`
  }
}

export class LimitExceeded extends Schema.TaggedError<LimitExceeded>()("LimitExceeded", {
  file,
  limit: Schema.Literals(["skillFile", "frontmatter", "depth", "entries", "links"]),
  steps
}) {
  override get message(): string {
    const why = {
      skillFile: "A SKILL.md may hold 10 MB at most. Move the bulk into files beside it.",
      frontmatter: "Frontmatter may hold 64 KB at most. Move the long text into the body.",
      depth: "Folders may be nested 64 deep at most. Flatten or exclude this one.",
      entries: "A source may hold 1,000,000 entries at most. Exclude some, or remove links that multiply it.",
      links: "A source may pass 100,000 links at most. Remove links that multiply it."
    }
    return `${this.file}: ${why[this.limit]}${madeBy(this.steps)}`
  }
}

export class UnsafeOutDir extends Schema.TaggedError<UnsafeOutDir>()("UnsafeOutDir", { file, reason }) {
  override get message(): string {
    return `${this.file}: This outDir ${this.reason}, so a build could delete your files. Set \`outDir\` to a new or empty folder of its own.`
  }
}

export class OutputConflict extends Schema.TaggedError<OutputConflict>()("OutputConflict", {
  /** From the outDir, or from the root for an output in the project. */
  output: Schema.String,
  owners: Schema.Array(Schema.String)
}) {
  override get message(): string {
    return `${this.owners.join(" and ")} would both write ${this.output}. Rename or remove one of them. In \`outputs\`, a folder ends in "/".`
  }
}

export class EditedOutput extends Schema.TaggedError<EditedOutput>()("EditedOutput", { file, step: Schema.String }) {
  override get message(): string {
    return `${this.file}: Step "${this.step}" would replace or remove this, but no build wrote it as it is. Move your work into the source and delete this, or build with --force to set it aside.`
  }
}

export class OutdatedOutput extends Schema.TaggedError<OutdatedOutput>()("OutdatedOutput", {
  file,
  reason: Schema.Literals(["missing", "changed", "extra"])
}) {
  override get message(): string {
    const verb = { missing: "add", changed: "change", extra: "remove" }[this.reason]
    return `${this.file}: A build would ${verb} this file. Run \`bxagents build\`, and commit the result.`
  }
}

export class NotPortable extends Schema.TaggedError<NotPortable>()("NotPortable", { file, reason }) {
  override get message(): string {
    return `${this.file}: ${this.reason} Or leave the skill out with the target's \`filter\`.`
  }
}

export class SecretFound extends Schema.TaggedError<SecretFound>()("SecretFound", {
  file,
  line: Schema.Int,
  kind: Schema.String
}) {
  override get message(): string {
    return `${formatLocation(this)}: This looks like a credential (${this.kind}). Remove and revoke it. If it is only an example, name the file in the target's \`allow\`.`
  }
}

export class HiddenText extends Schema.TaggedError<HiddenText>()("HiddenText", { file, line: Schema.Int }) {
  override get message(): string {
    return `${formatLocation(this)}: This line has invisible characters that a model reads and a reviewer does not see. Remove them, or name the file in the target's \`allow\`.`
  }
}

export class UnknownStep extends Schema.TaggedError<UnknownStep>()("UnknownStep", {
  name: Schema.String,
  neededBy: Schema.optional(Schema.String),
  suggestion: Schema.optional(Schema.String)
}) {
  override get message(): string {
    const by = this.neededBy === undefined ? "" : `, which "${this.neededBy}" needs`
    const mend = this.suggestion === undefined ? "Add it to `steps`." : `Did you mean "${this.suggestion}"?`
    return `There is no step "${this.name}"${by}. ${mend}`
  }
}

export class DuplicateStep extends Schema.TaggedError<DuplicateStep>()("DuplicateStep", { name: Schema.String }) {
  override get message(): string {
    return `Two steps are named "${this.name}", built-in ones included. Rename one.`
  }
}

export class StepCycle extends Schema.TaggedError<StepCycle>()("StepCycle", { cycle: Schema.Array(Schema.String) }) {
  override get message(): string {
    return `These steps need each other: ${this.cycle.join(" → ")}. Remove one of the needs.`
  }
}

export class InvalidConfig extends Schema.TaggedError<InvalidConfig>()("InvalidConfig", {
  file: Schema.optional(file),
  line: Schema.optional(Schema.Int),
  column: Schema.optional(Schema.Int),
  key: Schema.optional(Schema.String),
  reason
}) {
  override get message(): string {
    return [formatLocation(this), this.key, this.reason].filter(Boolean).join(": ")
  }
}

export class MissingOutput extends Schema.TaggedError<MissingOutput>()("MissingOutput", {
  step: Schema.String,
  output: Schema.String
}) {
  override get message(): string {
    const kind = this.output.endsWith("/") ? "folder" : "file"
    return `Step "${this.step}" did not write the ${kind} ${this.output}. Write it under \`out\` ($BXAGENTS_OUT), or mend \`outputs\`, where folders end in "/".`
  }
}

export class StepFailed extends Schema.TaggedError<StepFailed>()("StepFailed", {
  step: Schema.String,
  /** The item's key, for a step with `each` or a transform. */
  item: Schema.optional(Schema.String),
  cause: Schema.Unknown
}) {
  override get message(): string {
    return `Step "${this.step}" failed${this.item === undefined ? "" : ` for ${this.item}`}: ${describeCause(this.cause)}`
  }
}

export class SkillExists extends Schema.TaggedError<SkillExists>()("SkillExists", { file }) {
  override get message(): string {
    return `${this.file}: This skill exists already. Edit it, or choose another name.`
  }
}

/** The `cause` of a `command` step's failure. */
export class CommandFailed extends Schema.TaggedError<CommandFailed>()("CommandFailed", {
  exitCode: Schema.optional(Schema.Int),
  signal: Schema.optional(Schema.String),
  /** The last lines that the command printed. */
  output: Schema.Array(Schema.String)
}) {
  override get message(): string {
    return this.signal === undefined ? `Its command exited with ${this.exitCode}.` : `Its command got ${this.signal}.`
  }
}

/** The closed union of build errors. */
export const BuildError = Schema.Union([
  DuplicateSkillName,
  DuplicateToolName,
  InvalidToolPath,
  InvalidFrontmatter,
  InvalidEncoding,
  InvalidSkillPath,
  LinkSavedAsText,
  UnsafeSymlink,
  BrokenSymlink,
  SymlinkCycle,
  UnsupportedFile,
  IoFailed,
  LimitExceeded,
  UnsafeOutDir,
  OutputConflict,
  EditedOutput,
  OutdatedOutput,
  NotPortable,
  SecretFound,
  HiddenText,
  UnknownStep,
  DuplicateStep,
  StepCycle,
  InvalidConfig,
  MissingOutput,
  StepFailed,
  SkillExists
])
export type BuildError = typeof BuildError.Type

/** Everything that can make a build fail. Each error is plain data, and its message names the place and the mend. */
import * as Schema from "effect/Schema"
import { describeCause } from "./cause.ts"
import { formatLocation } from "./Location.ts"

const file = Schema.String
const files = Schema.Array(Schema.String)
const reason = Schema.String

export class DuplicateSkillName extends Schema.TaggedError<DuplicateSkillName>()("DuplicateSkillName", {
  name: Schema.String,
  files
}) {
  override get message(): string {
    return `${this.files.join(" and ")} share the skill name "${this.name}" (in any letter case). Give each its own \`name:\`.`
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
  reason
}) {
  override get message(): string {
    return `${formatLocation(this)}: ${this.reason}`
  }
}

export class InvalidEncoding extends Schema.TaggedError<InvalidEncoding>()("InvalidEncoding", {
  file,
  line: Schema.Int
}) {
  override get message(): string {
    return `${formatLocation(this)}: This file is in another encoding than UTF-8. Save it as UTF-8.`
  }
}

export class UnsafeSymlink extends Schema.TaggedError<UnsafeSymlink>()("UnsafeSymlink", {
  file,
  target: Schema.String,
  reason: Schema.Literals(["outside", "hidden", "outDir"])
}) {
  override get message(): string {
    const why = {
      outside: "outside the workspace. Remove the link, or add the target's folder to `allowLinksTo`",
      hidden: "behind a dot name, where secrets live. Remove the link, or add the dot folder to `allowLinksTo`",
      outDir: "in the outDir. Point the link at a source"
    }
    return `${this.file}: This link leads to ${this.target}, which is ${why[this.reason]}.`
  }
}

export class BrokenSymlink extends Schema.TaggedError<BrokenSymlink>()("BrokenSymlink", { file }) {
  override get message(): string {
    return `${this.file}: This link leads nowhere. Restore its target, or remove it.`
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
  CHANGED: "It changed during the build. Let the writer finish"
}

export class IoFailed extends Schema.TaggedError<IoFailed>()("IoFailed", {
  file,
  operation: Schema.String,
  /** The system's code, such as `EACCES`; `CHANGED` for a file that changed between two reads; `WATCHES` for too many. */
  code: Schema.String
}) {
  override get message(): string {
    const advice = ioAdvice[this.code] ?? "Check the file and its disk"
    return `${this.file}: Could not ${this.operation} it (${this.code}). ${advice}, then build again.`
  }
}

export class LimitExceeded extends Schema.TaggedError<LimitExceeded>()("LimitExceeded", {
  file,
  limit: Schema.Literals(["skillFile", "frontmatter", "depth", "entries", "links"])
}) {
  override get message(): string {
    const why = {
      skillFile: "A SKILL.md may hold 10 MB at most. Move the bulk into files beside it.",
      frontmatter: "Frontmatter may hold 64 KB at most. Move the long text into the body.",
      depth: "Folders may be nested 64 deep at most. Flatten or exclude this one.",
      entries: "A source may hold 1,000,000 entries at most. Exclude some, or remove links that multiply it.",
      links: "A source may pass 100,000 links at most. Remove links that multiply it."
    }
    return `${this.file}: ${why[this.limit]}`
  }
}

export class UnsafeOutDir extends Schema.TaggedError<UnsafeOutDir>()("UnsafeOutDir", { file, reason }) {
  override get message(): string {
    return `${this.file}: This outDir ${this.reason}, so a build could delete your files. Set \`outDir\` to a new or empty folder of its own.`
  }
}

export class OutputConflict extends Schema.TaggedError<OutputConflict>()("OutputConflict", {
  /** Relative to the outDir. */
  output: Schema.String,
  owners: Schema.Array(Schema.String)
}) {
  override get message(): string {
    return `${this.owners.join(" and ")} would both write ${this.output} in the outDir. Rename or remove one of them. In \`outputs\`, a folder ends in "/".`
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
  cause: Schema.Unknown
}) {
  override get message(): string {
    return `Step "${this.step}" failed: ${describeCause(this.cause)}`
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
  UnsafeSymlink,
  BrokenSymlink,
  SymlinkCycle,
  UnsupportedFile,
  IoFailed,
  LimitExceeded,
  UnsafeOutDir,
  OutputConflict,
  UnknownStep,
  DuplicateStep,
  StepCycle,
  InvalidConfig,
  MissingOutput,
  StepFailed,
  SkillExists
])
export type BuildError = typeof BuildError.Type

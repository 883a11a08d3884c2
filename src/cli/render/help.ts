/** Help that fits 80 columns. Effect's formatter loads a text segmenter to pad it, which takes longer than all the rest. */
import type { FlagDoc, HelpDoc } from "effect/cli/HelpDoc"
import * as Option from "effect/Option"
import type { Paint } from "./text.ts"

type Row = readonly [name: string, description: string]

const flagRow = ({ aliases, description, name, type }: FlagDoc): Row =>
  // Effect's own text for this one lists the shells twice.
  name === "completions"
    ? ["--completions <shell>", "Print completions for bash, zsh, fish or pwsh"]
    : [
        [`--${name}`, ...aliases].join(", ") + (type === "boolean" ? "" : ` ${type}`),
        Option.getOrElse(description, () => "")
      ]

export const renderHelp = (doc: HelpDoc, paint: Paint): string => {
  const section = (title: string, lines: ReadonlyArray<string>) =>
    lines.length === 0 ? [] : [[paint("bold", title), ...lines.map((line) => `  ${line}`)].join("\n")]
  const table = (rows: ReadonlyArray<Row>) => {
    const width = Math.max(...rows.map(([name]) => name.length))
    return rows.map(([name, description]) => `${paint("cyan", name.padEnd(width))}  ${description}`)
  }
  const commands = (doc.subcommands ?? []).flatMap((group) => group.commands)
  return [
    doc.description,
    ...section("Usage", [doc.usage]),
    ...section("Commands", table(commands.map(({ description, name }) => [name, description]))),
    ...section(
      "Arguments",
      table((doc.args ?? []).map(({ description, name }) => [name, Option.getOrElse(description, () => "")]))
    ),
    ...section("Flags", table([...doc.flags, ...(doc.inheritedFlags ?? []), ...(doc.globalFlags ?? [])].map(flagRow))),
    ...section(
      "Examples",
      (doc.examples ?? []).flatMap(({ command, description }) => [
        ...(description ? [paint("dim", `# ${description}`)] : []),
        command
      ])
    )
  ].join("\n\n")
}

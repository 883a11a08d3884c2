/** Mends the YAML mistakes whose meaning is beyond doubt. Every line keeps its place, so positions stay the file's own. */

export interface Repair {
  /** 0-based, within the frontmatter. */
  readonly index: number
  readonly column: number
  readonly advice: string
}

export interface Repaired {
  readonly lines: ReadonlyArray<string>
  readonly repairs: ReadonlyArray<Repair>
}

const entryPattern = /^( *(?:- +)*)([\p{L}\p{N}_][^:#]*|"[^"]*"|'[^']*'):(?:[ \t]+|$)/u

/** Keys that are more likely indented by mistake than part of a sentence. */
const slippedKey = /^\s+(name|description|license|compatibility|metadata|allowed-tools)\s*:/

const indentOf = (line: string) => line.search(/[^ ]/)

/** Quotes each unquoted value that YAML rejects for holding `: ` or for starting with a bracket group. */
export const quoteValues = (given: ReadonlyArray<string>, isValid: (yaml: string) => boolean): Repaired => {
  const lines = [...given]
  const repairs: Array<Repair> = []
  for (let index = 0; index < lines.length; index++) {
    const [head, indent = "", key] = entryPattern.exec(lines[index]!) ?? []
    const first = lines[index]!.slice(head?.length)
    if (head === undefined || /^(?:[&!]\S*\s*)*(?:#|$)/.test(first)) continue

    let end = index + 1
    while (end < lines.length && (lines[end]!.trim() === "" || indentOf(lines[end]!) > indent.length)) end++
    const more = lines.slice(index + 1, end)
    const value = [first, ...more.filter((line) => !line.trimStart().startsWith("#"))]
      .map((line) => line.trim())
      .filter(Boolean)
      .join(" ")

    const isProse = /^\[.*\].*\S/.test(value) || (/^[^"'|>[{]/.test(value) && /:(\s|$)/.test(value))
    const isAmbiguous = more.some((line) => slippedKey.test(line) || (key === "name" && line.trim() !== ""))
    if (isProse && !isAmbiguous && !isValid([`${" ".repeat(indent.length)}k: ${first}`, ...more].join("\n"))) {
      lines.fill("", index, end)[index] = head + JSON.stringify(value)
      repairs.push({
        index,
        column: head.length + 1,
        advice: `The value of \`${key}\` is not valid YAML, and was read as text. Put it in quotes.`
      })
    }
    index = end - 1
  }
  return { lines, repairs }
}

/** Text pasted from a web page or a word processor can have a no-break space after a key, which YAML takes for text. */
export const mendSpaces = (given: ReadonlyArray<string>): Repaired => {
  const repairs: Array<Repair> = []
  const lines = given.map((line, index) =>
    line.replace(/^([\w-]+\s*:)[^\S \t]/, (_, key: string) => {
      repairs.push({
        index,
        column: key.length + 1,
        advice: "A no-break space after this key was read as a space. Type a plain one."
      })
      return `${key} `
    })
  )
  return { lines, repairs }
}

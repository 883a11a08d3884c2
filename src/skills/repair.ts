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

/** A line that is more likely a key which was indented by mistake than part of a sentence. */
const slippedKey = /^\s+([a-z][\w-]*|Name|Description|License|Model|Metadata|Version)\s*:(\s|$)/

const indentOf = (line: string) => line.search(/[^ ]/)

interface Entry {
  readonly index: number
  readonly key: string
  /** The line up to the value. */
  readonly head: string
  readonly isTopLevel: boolean
  readonly first: string
  /** The lines that go on with the value. */
  readonly more: ReadonlyArray<string>
}

/** The entries whose value starts on the key's own line. */
function* entriesIn(lines: ReadonlyArray<string>): Generator<Entry> {
  let top: number | undefined
  for (let index = 0; index < lines.length; index++) {
    const [head, indent = "", key = ""] = entryPattern.exec(lines[index]!) ?? []
    if (head === undefined) continue
    top ??= indent.length
    const first = lines[index]!.slice(head.length)
    let end = index + 1
    while (end < lines.length && (lines[end]!.trim() === "" || indentOf(lines[end]!) > indent.length)) end++
    const more = lines.slice(index + 1, end)
    if (/^(?:[&!]\S*\s*)*(?:#|$)/.test(first) && (first === "" || more.some((line) => line.trim() !== ""))) continue
    yield { index, key, head, isTopLevel: indent.length === top, first, more }
    index = end - 1
  }
}

/** Whether YAML would take the start of a name or description for a tag, an anchor or an alias that nobody meant as one. */
const hasStrayMark = (first: string, all: string): boolean => {
  const [, mark, word = "", rest = ""] = /^([!&*])(\S*)\s*(.*)$/.exec(first) ?? []
  const isUsed = (other: string) => all.split(/[\s,[\]{}]+/).includes(other + word)
  if (mark === "*") return !isUsed("&")
  const isOnPurpose =
    /^(["'].*["']|[|>][-+\d]*)(\s+#.*)?$/.test(rest) || (mark === "&" ? isUsed("*") : /^(![a-z]+|<.*>)$/.test(word))
  return mark !== undefined && !isOnPurpose
}

/**
 * The one rule for prose: a value that its author plainly meant as text is read whole, up to a spaced ` # `. That is so
 * where YAML rejects it, and in a description also where YAML would drop words. `isValid` is left out while the whole parses.
 */
export const quoteProse = (given: ReadonlyArray<string>, isValid?: (yaml: string) => boolean): Repaired => {
  if (isValid === undefined && !given.some((line) => /[#!&*]/.test(line))) return { lines: given, repairs: [] }
  const lines = [...given]
  const repairs: Array<Repair> = []
  for (const { first, head, index, isTopLevel, key, more } of entriesIn(given)) {
    const field = isTopLevel ? key.trim().toLowerCase() : ""
    const isStructured = /^(?:[&!]\S*\s+)*(?:[|>][-+\d]*(?:\s+#.*)?\s*$)/.test(first)
    const isPlain = !/^(?:[&!]\S*\s+)*["'[{]/.test(first)
    const dropsWords =
      (field === "description" &&
        isPlain &&
        !/^[!&*]/.test(first) &&
        [first, ...more.map((line) => line.trim().replace(/^#.*/, ""))].some((line) =>
          /(^|\s)#[^\s#]/.test(line.replace(/(^|\s)#+(\s.*|$)/, ""))
        )) ||
      ((field === "description" || field === "name") && /^[!&*]/.test(first) && hasStrayMark(first, given.join("\n")))
    if (isStructured || (!dropsWords && isValid === undefined)) continue

    const value = [first, ...more.filter((line) => !line.trimStart().startsWith("#"))]
      .map((line) => line.replace(/\s#+(\s.*|$)/, "").trim())
      .filter(Boolean)
      .join(" ")
    // A quote or bracket that is never closed is a slip in YAML, and what was meant is anybody's guess.
    const isUnclosed = /^("[^"]*|'[^']*|\[[^\]]*|\{[^}]*)$/.test(value)
    const isAmbiguous =
      isUnclosed || more.some((line) => slippedKey.test(line) || (field === "name" && line.trim() !== ""))
    const alone = [`${" ".repeat(entryPattern.exec(head)![1]!.length)}k: ${first}`, ...more].join("\n")
    if (isAmbiguous || (!dropsWords && isValid!(alone))) continue
    lines.fill("", index, index + more.length + 1)[index] = head + JSON.stringify(value)
    const fault = dropsWords ? "would lose words as YAML" : "is not valid YAML"
    repairs.push({
      index,
      column: head.length + 1,
      advice: `The value of \`${key}\` ${fault}, and was read as text. Put it in quotes.`
    })
  }
  return { lines, repairs }
}

/** The first line that looks like a key and lies indented under another key's plain value. */
export const findSlippedKey = (
  lines: ReadonlyArray<string>
): { readonly index: number; readonly key: string; readonly under: string } | undefined => {
  for (const { first, index, key: under, more } of entriesIn(lines)) {
    const at = /^[|>[{]|^("[^"]*|'[^']*)$/.test(first) ? -1 : more.findIndex((line) => slippedKey.test(line))
    if (at !== -1) return { index: index + at + 1, key: slippedKey.exec(more[at]!)![1]!, under }
  }
  return undefined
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

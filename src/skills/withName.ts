import * as Result from "effect/Result"
import { stringify } from "yaml"
import { findFrontmatter } from "./fences.ts"
import { linesOf } from "./text.ts"

/** Sets the value of `name:` in a SKILL.md, and changes no other byte. Without that key, the folder gives the name anyway. */
export const withName = (bytes: Uint8Array, name: string): Uint8Array => {
  // Latin-1 keeps every byte as it is, also in a file that is about to be refused.
  const text = Buffer.from(bytes).toString("latin1")
  const fenced = Result.getOrUndefined(findFrontmatter("", new TextDecoder().decode(bytes)))
  if (fenced === undefined) return bytes
  const indent = /^ */.exec(fenced.lines.find((line) => /^\s*[^\s#]/.test(line)) ?? "")![0]
  const at = ["", "i"]
    .map((flags) => fenced.lines.findIndex((line) => new RegExp(`^${indent}["']?name["']?\\s*:`, flags).test(line)))
    .find((index) => index !== -1)
  if (at === undefined) return bytes

  const lines = [...linesOf(text)].slice(fenced.firstLine + at - 2, fenced.bodyLine - 2)
  const start = lines[0]!.end
  const next = lines.findIndex(
    ({ text: line }, index) => index > 1 && !(line.startsWith(`${indent} `) && /^\s*[^\s#]/.test(line))
  )
  const last = lines.at(next === -1 ? -1 : next - 1)!
  const end = last.end - /(\r\n|\r|\n)?$/.exec(text.slice(start, last.end))![0].length
  const [, key, anchor = "", value = ""] = /^([^:]*:)((?:[ \t]+&\S+)?[ \t]*)("[^"]*"|'[^']*'|(?:(?![ \t]+#)[^])*)/.exec(
    text.slice(start, end)
  )!
  const quote = /^["']/.exec(value)?.[0] ?? ""
  const written =
    quote !== "" && /^[\w-]+$/.test(name) ? quote + name + quote : stringify(name, { lineWidth: 0 }).trimEnd()
  const [before, after] = [
    text.slice(0, start) + key + (anchor || " "),
    text.slice(start + key!.length + anchor.length + value.length)
  ]
  return Buffer.concat([
    Buffer.from(before, "latin1"),
    Buffer.from(written + (after.startsWith("#") ? " " : "")),
    Buffer.from(after, "latin1")
  ])
}

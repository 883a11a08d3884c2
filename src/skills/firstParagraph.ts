import { linesOf } from "./text.ts"

const heading = /^#{1,6}(\s|$)/
const underline = /^(=+|-+)$/
const rule = /^([-*_])( *\1){2,}$/

/** A Markdown body's first paragraph, on one line. Headings, rules, comments and fenced code are none. */
export const firstParagraph = (body: string): string => {
  let paragraph: Array<string> = []
  let skipUntil: string | undefined
  for (const line of linesOf(body)) {
    const text = line.text.trim()
    const opener = /^(`{3,}|~{3,}|<!--)/.exec(text)?.[0]
    if (skipUntil !== undefined) {
      if (text.includes(skipUntil)) skipUntil = undefined
    } else if (paragraph.length > 0 && underline.test(text)) paragraph = []
    else if (text !== "" && opener === undefined && !heading.test(text) && !rule.test(text.slice(0, 200)))
      paragraph.push(text)
    else if (paragraph.length > 0) break
    else if (opener !== undefined) {
      const closer = opener === "<!--" ? "-->" : opener
      if (opener !== "<!--" || !text.includes(closer)) skipUntil = closer
    }
  }
  return paragraph.join(" ")
}

/** The links to files in a Markdown body. Text in code is no link, which only a real parser can tell. */
import MarkdownIt from "markdown-it"
import * as Result from "effect/Result"

export interface Link {
  /** Decoded, and without a query or fragment. */
  readonly target: string
  /** 0-based, within the body. */
  readonly line: number
}

const markdown = new MarkdownIt({ html: true })

/** Saves parsing the many bodies whose links all go to the web. */
const mayLinkToFile = /\](?:\(|:)\s*(?!<?https?:|#|\s)/

/** URLs, anchors, paths from a server's root, and placeholders such as `{baseDir}/x` or `$HOME/x`. */
const isNoFile = /^(?:[a-z][a-z0-9+.-]*:|[#/~?]|$)|[{$<]/i

const toTarget = (href: string): string | undefined => {
  const target = Result.getOrElse(
    Result.try(() => decodeURIComponent(href.replace(/[?#].*/, ""))),
    () => href
  )
  return isNoFile.test(target) ? undefined : target
}

export const fileLinks = (body: string): Array<Link> => {
  if (!mayLinkToFile.test(body)) return []
  const links: Array<Link> = []
  let blockLine = 0
  for (const block of markdown.parse(body, {})) {
    let line = (blockLine = block.map?.[0] ?? blockLine)
    for (const token of block.children ?? []) {
      if (token.type === "softbreak" || token.type === "hardbreak") line++
      const href = token.type === "image" ? token.attrGet("src") : token.type === "link_open" && token.attrGet("href")
      const target = href ? toTarget(String(href)) : undefined
      if (target !== undefined) links.push({ target, line })
    }
  }
  return links
}

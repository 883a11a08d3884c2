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

/** Finds all that may be a link to a file, and captures the target where it is a plain path. */
const candidates = /\]\(([\w./-]+)\)|\](?:\(|:)\s*(?!<?https?:|#|\s)|\b(?:src|href)\s*=\s*(?!["']?(?:https?:|#))/gi

const linkInHtml =
  /<!--[^]*?-->|<(?:a|img|source|video|audio)\s(?:[^<>]*?\s)?(?:src|href)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))/gi

/** URLs, anchors, paths from a server's root, and placeholders such as `{baseDir}/x` or `$HOME/x`. */
const isNoFile = /^(?:[a-z][a-z0-9+.-]*:|[#/~?]|$)|[{$<]/i

const toTarget = (href: string): string | undefined => {
  const target = Result.getOrElse(
    Result.try(() => decodeURIComponent(href.replace(/[?#].*/, ""))),
    () => href
  )
  return isNoFile.test(target) ? undefined : target
}

/** Leaves out the targets for which `isFine` holds. Most bodies have no others, and are then not even parsed. */
export const linksIn = (body: string, isFine: (target: string) => boolean = () => false): Array<Link> => {
  if (body.search(candidates) === -1) return []
  if ([...body.matchAll(candidates)].every(([, plain]) => plain !== undefined && isFine(plain))) return []
  const links: Array<Link> = []
  let blockLine = 0
  const add = (href: string, line: number) => {
    const target = toTarget(href)
    if (target !== undefined && !isFine(target)) links.push({ target, line })
  }
  // A footnote's definition would pass for a link's, so its bracket is escaped.
  for (const block of markdown.parse(body.replace(/^( {0,3})\[\^/gm, "$1\\[^"), {})) {
    let line = (blockLine = block.map?.[0] ?? blockLine)
    for (const token of block.children ?? [block]) {
      if (token.type === "softbreak" || token.type === "hardbreak") line++
      else if (token.type === "image" || token.type === "link_open")
        add(String(token.attrGet(token.type === "image" ? "src" : "href")), line)
      else if (token.type.startsWith("html_")) {
        const linesBefore = (offset: number) => token.content.slice(0, offset).split("\n").length - 1
        for (const { 1: double, 2: single, 3: bare, index } of token.content.matchAll(linkInHtml))
          add(markdown.utils.unescapeAll(double ?? single ?? bare ?? ""), line + linesBefore(index))
        line += linesBefore(token.content.length)
      }
    }
  }
  return links
}

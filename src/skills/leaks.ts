/** Credentials and invisible text, which should not be published with a skill. */
import { HiddenText, SecretFound } from "../report/Errors.ts"
import { decodeText } from "./text.ts"

const kinds: ReadonlyArray<readonly [kind: string, pattern: RegExp]> = [
  // A heading alone, as in a text about keys, is no key.
  [
    "private key",
    /-----BEGIN (?:[A-Z0-9]+ )*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|[\w-]+: [^\r\n\\]*){1,64}[A-Za-z0-9+/]{40}/
  ],
  ["GitHub token", /\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,})/],
  ["GitLab token", /\bglpat-[\w-]{20,}/],
  ["AWS access key", /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/],
  ["Slack token", /\bxox[abeprs]-\d{6,}-[\w-]{10,}/],
  ["Anthropic key", /\bsk-ant-[a-z]+\d\d-[\w-]{32,}/],
  ["OpenAI key", /\bsk-(?:(?:proj|svcacct|admin)-[\w-]{40,}|[A-Za-z0-9]{48}\b)/],
  ["Google API key", /\bAIza[\w-]{35}/],
  ["Stripe key", /\b[rs]k_live_[A-Za-z0-9]{24,}/],
  ["npm token", /\bnpm_[A-Za-z0-9]{36}\b/],
  ["Hugging Face token", /\bhf_[A-Za-z]{34}\b/]
]

const anySecret = new RegExp(kinds.map(([, pattern]) => `(${pattern.source})`).join("|"), "g")

/** Vendors' documented keys say EXAMPLE, and people's placeholders repeat one character or ask for yours. */
const isPlaceholder = (token: string) => /EXAMPLE|your[-_]|([\w*])\1{7}/i.test(token)

/** A flag such as England's is a black flag with a region's code in tag characters, and hides nothing. */
const hiddenOrFlag =
  /(\u{1F3F4}[\u{E0061}-\u{E007A}]{2}[\u{E0030}-\u{E0039}\u{E0061}-\u{E007A}]{1,4}\u{E007F})|[\u{E0001}-\u{E007F}\u202A-\u202E\u2066-\u2069]|[\u{E0100}-\u{E01EF}]/gu

/** Counts on from the last offset, so that many findings cost one pass. */
const lineCounter = (text: string) => {
  let [line, counted] = [1, 0]
  return (offset: number) => {
    line += text.slice(counted, offset).match(/\r\n|[\r\n]/g)?.length ?? 0
    counted = offset
    return line
  }
}

/**
 * Finds private keys, tokens with a known prefix, and characters that a model reads but a reviewer does not see. A
 * finding never holds the secret. Binary files have none.
 *
 * @example
 * ```ts
 * import { findLeaks } from "bxagents"
 *
 * export const findings = findLeaks("notes.md", new TextEncoder().encode("Nothing to hide."))
 * ```
 */
export const findLeaks = (file: string, content: Uint8Array): Array<SecretFound | HiddenText> => {
  if (content.subarray(0, 8000).includes(0)) return []
  const text = decodeText(content)
  const isAscii = text.length === content.length
  if (isAscii && text.search(anySecret) === -1) return []
  const [secretLine, hiddenLine] = [lineCounter(text), lineCounter(text)]
  const secrets = [...text.matchAll(anySecret)]
    .map((match) => ({ match, kind: kinds[match.findIndex((group, at) => at > 0 && group !== undefined) - 1]![0] }))
    .filter(({ kind, match }) => kind === "private key" || !isPlaceholder(match[0]))
    .map(({ kind, match }) => new SecretFound({ file, line: secretLine(match.index), kind }))
  const hidden = isAscii
    ? []
    : [...text.matchAll(hiddenOrFlag)].filter(([, flag]) => flag === undefined).map(({ index }) => hiddenLine(index))
  return [...secrets, ...[...new Set(hidden)].map((line) => new HiddenText({ file, line }))]
}

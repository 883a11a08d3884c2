import { describe, expect, it } from "@effect/vitest"
import { Arbitrary, Result, Schema } from "effect"
import { stringify } from "yaml"
import { awkwardText, oneOf, seeded } from "../support/arbitraries.ts"
import { readBytes } from "../support/readSkill.ts"
import { tagsOf } from "../support/Sandbox.ts"

const read = (content) => Result.merge(readBytes(Buffer.from(content)))
const fenced = (...lines) => ["---", ...lines, "---", "Body.", ""].join("\n")
const plain = fenced("name: n", "description: D")

describe("an ordinary file is read", () => {
  it.each([
    ["a BOM", `\uFEFF${plain}`, { name: "n", bodyLine: 5 }],
    ["CR line ends", plain.replaceAll("\n", "\r"), { name: "n", description: "D", bodyLine: 5 }],
    ["mixed line ends", "---\r\nname: n\rdescription: D\n---\r\nBody", { description: "D", bodyLine: 5 }],
    ["blank lines and spaces at the fences", `\n \n${plain.replaceAll("---", "---\t ")}`, { name: "n", bodyLine: 7 }],
    [
      "a fence within a block value",
      fenced("description: |", "  a", "  ---", "  b"),
      { description: "a\n---\nb", bodyLine: 7 }
    ],
    ["a name that looks like a number", fenced("name: 1.10", "description: D"), { name: "1.10" }],
    ["a nested name", fenced("description: D", "metadata:", "  name: inner"), { name: undefined }],
    [
      "the lower-case key before the capital one",
      fenced("Name: big", "name: small", "Description: D"),
      { name: "small", description: "D" }
    ],
    ["a spaced comment", fenced("description: D # why"), { description: "D" }],
    ["a million spaces after dashes", `---${" ".repeat(1e6)}!`, { bodyLine: 1 }, ["MissingDescription"]],
    [
      "a colon under a key in another script",
      fenced("description: D", "说明: a: b"),
      { frontmatter: { 说明: "a: b" } },
      ["FrontmatterRepaired"]
    ],
    [
      "a fence within fenced code",
      "````\n```\ncode\n```\n````\nWords.",
      { description: "Words." },
      ["MissingDescription"]
    ],
    ["an alias", fenced("summary: &s D", "description: *s"), { description: "D" }],
    [
      "empty frontmatter",
      "---\n---\n# Title\n\nOne\ntwo.\n\nMore.",
      { description: "One two.", bodyLine: 3 },
      ["MissingDescription"]
    ],
    [
      "a rule in a file without frontmatter",
      "Words.\n\n---\n\nname: x\n\n---\n",
      { name: undefined, bodyLine: 1 },
      ["MissingDescription"]
    ],
    [
      "a colon in a value over two lines",
      fenced("description: Use when: asked", "  twice"),
      { description: "Use when: asked twice" },
      ["FrontmatterRepaired"]
    ],
    [
      "two bracket groups",
      fenced("description: D", "hint: [a] [b]"),
      { frontmatter: { hint: "[a] [b]" } },
      ["FrontmatterRepaired"]
    ],
    ["a no-break space after a key", fenced("name:\u00A0n", "description: D"), { name: "n" }, ["FrontmatterRepaired"]],
    ...[
      "!important runs",
      "&more runs",
      "**Always** run",
      "*really* runs",
      "`tool` runs",
      '"Ship it" runs',
      "'Tis the one's",
      "Post to #deploys",
      "#1 for it",
      "@team asks",
      "%s formats",
      "- dashed",
      "> quoted",
      "{{x}} fills",
      "[WIP] runs"
    ].map((prose) => [
      `the description ${prose}`,
      fenced(`description: ${prose} # why`),
      { description: prose, frontmatter: { description: prose } },
      ["FrontmatterRepaired"]
    ]),
    ["a tag on purpose", fenced("description: !!str 5 things"), { description: "5 things" }],
    [
      "an anchor on purpose",
      fenced("description: &d Does it", "summary: *d"),
      { frontmatter: { description: "Does it", summary: "Does it" } }
    ],
    ["a comment after quotes", fenced('description: "D" #why'), { description: "D" }],
    ["a hash within a block", fenced("description: >", "  Post to #deploys"), { description: "Post to #deploys" }],
    [
      "a hash under another key",
      fenced("description: D", "channel: in #deploys"),
      { frontmatter: { channel: "in" } },
      ["ValueCutAtComment"]
    ]
  ])("with %s", (_, content, expected, warnings = []) => {
    expect(read(content)).toMatchObject(expected)
    expect(tagsOf(read(content).warnings)).toEqual(warnings)
  })
})

const bomb = [
  "a: &a [x, x, x, x, x, x, x, x, x]",
  ...[..."bcdefghijk"].map((key, at) => `${key}: &${key} [${Array(9).fill(`*${"abcdefghij"[at]}`)}]`)
]

describe("an ambiguous file is refused at its own line", () => {
  it.each([
    ["an unclosed fence", "\n---\nname: n\n", "InvalidFrontmatter", 2, /never closed/],
    ["a repeated key", `\n${fenced("name: n", "name: m")}`, "InvalidFrontmatter", 4, /repeated/],
    ["a list as the description", fenced("name: n", "description: [a, b]"), "InvalidFrontmatter", 3, /must be text/],
    ["an open quote", fenced('name: "n'), "InvalidFrontmatter", 2, /not valid YAML/],
    ["a comment above the frontmatter", `<!-- hi -->\n${plain}`, "InvalidFrontmatter", 2, /must come first/],
    ["no opening fence", "name: n\n---\nBody", "InvalidFrontmatter", 1, /no opening fence/],
    ["no opening fence above another key", "title: t\nname: n\n---\n", "InvalidFrontmatter", 1, /no opening fence/],
    ["a comment on the fence", `--- # skill${plain.slice(3)}`, "InvalidFrontmatter", 1, /exactly `---`/],
    ["a zero-width space before the fence", `\u200B${plain}`, "InvalidFrontmatter", 1, /exactly `---`/],
    [
      "an underlined heading above the frontmatter",
      `Title\n=====\n${plain}`,
      "InvalidFrontmatter",
      3,
      /must come first/
    ],
    [
      "an indented closing fence",
      "---\ndescription: D\n  ---\n\n# Title\n\n---\nBody",
      "InvalidFrontmatter",
      3,
      /is indented/
    ],
    [
      "an indented fence after a block",
      "---\ndescription: >\n  D\n  ---\n# Title\n---\n",
      "InvalidFrontmatter",
      4,
      /is indented/
    ],
    ["an indented fence and no other", "---\ndescription: D\n ---\nBody", "InvalidFrontmatter", 3, /is indented/],
    ["a doubled opening fence", `---\n${plain}`, "InvalidFrontmatter", 2, /doubled/],
    ["a second block", `---\nid: 1\n---\n${plain}`, "InvalidFrontmatter", 3, /second block/],
    ["a code fence around it", `\`\`\`markdown\n\n${plain}\`\`\`\n`, "InvalidFrontmatter", 1, /code fence/],
    ["a code fence within it", fenced("```yaml", "name: n", "```"), "InvalidFrontmatter", 2, /code fence/],
    [
      "a key that has slipped",
      fenced("description: D", "  model: opus"),
      "InvalidFrontmatter",
      3,
      /`model:` is indented/
    ],
    ["UTF-16 with a BOM", Buffer.from("\uFEFF翻訳", "utf16le"), "InvalidEncoding", 1, /UTF-16/],
    ["an alias bomb", fenced(...bomb), "InvalidFrontmatter", 3, /aliases/],
    [
      "Latin-1",
      Buffer.from(fenced("name: n", "description: café"), "latin1"),
      "InvalidEncoding",
      3,
      /Save it as UTF-8/
    ],
    ["UTF-16 without a BOM", Buffer.from(plain, "utf16le"), "InvalidEncoding", 1, /UTF-16/],
    ["frontmatter over 64 KB", fenced(`description: ${"x".repeat(70_000)}`), "LimitExceeded", undefined, /64 KB/]
  ])("%s", (_, content, tag, line, mend) => {
    const error = read(content)
    expect([error._tag, error.line]).toEqual([tag, line])
    expect(error.message).toMatch(mend)
  })
})

it.prop(
  "whatever a YAML writer wrote is read back under any line ends, and bodyLine points at the body",
  [
    awkwardText,
    awkwardText,
    oneOf("\n", "\r\n", "\r"),
    oneOf("PLAIN", "QUOTE_DOUBLE", "QUOTE_SINGLE", "BLOCK_FOLDED", "BLOCK_LITERAL")
  ],
  ([name, description, lineEnd, defaultStringType]) => {
    const lines =
      `---\n${stringify({ name, description }, { defaultStringType, defaultKeyType: "PLAIN", lineWidth: 30 })}---\nThe body.`.split(
        "\n"
      )
    const document = read(lines.join(lineEnd))
    expect(document).toMatchObject({ name: name.trim() || undefined, description: description.trim() || "The body." })
    expect(lines[document.bodyLine - 1]).toBe("The body.")
  },
  seeded(1500)
)

it.prop(
  "any bytes give a skill or a typed error",
  [
    oneOf("", "---\n", "---\nname: "),
    awkwardText,
    Arbitrary.array(Arbitrary.schema(Schema.Int), { maxLength: 2 }),
    oneOf("", "\n---\n")
  ],
  ([start, text, bytes, end]) => {
    const result = read(Buffer.concat([Buffer.from(start + text), Buffer.from(bytes), Buffer.from(end)]))
    expect(result._tag ?? typeof result.description).toMatch(/^(string|InvalidFrontmatter|InvalidEncoding)$/)
  },
  seeded(1500)
)

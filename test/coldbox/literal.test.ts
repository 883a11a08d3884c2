import { expect, it } from "@effect/vitest"
import { Arbitrary, Schema } from "effect"
import { issues, toLiteral } from "../../src/coldbox/literal.ts"
import { awkwardText, seeded } from "../support/arbitraries.ts"

/** Reads a literal as BoxLang does. A lone `#` in a string would be code, and makes the JSON invalid. */
const readBack = (source) =>
  JSON.parse(
    source.replace(/"((?:[^"]|"")*)"/g, (_, body) =>
      body.replaceAll("##", "").includes("#")
        ? "code"
        : JSON.stringify(body.replaceAll('""', '"').replaceAll("##", "#"))
    )
  )

const setting = Arbitrary.map(
  Arbitrary.all([awkwardText, awkwardText, Arbitrary.schema(Schema.Finite), Arbitrary.schema(Schema.Boolean)]),
  ([key, text, number, flag]) => ({ [key]: [text, number + 0, flag, null, { [text]: key }, [], {}] })
)

it.prop(
  "any setting is read back as it was, and never as code",
  [setting],
  ([value]) => void expect(readBack(toLiteral(value))).toEqual(value),
  seeded(500)
)

const loop = {}
loop.self = loop

it.each([
  ["a function", () => 1, "a"],
  ["NaN", [Number.NaN], "a[0]"],
  ["a date", { when: new Date(0) }, "a.when"],
  ["a loop", loop, "a.self"],
  ["keys that differ only in case", { key: 1, KEY: 2 }, "a"],
  ["text over the JVM's limit", "é".repeat(40_000), "a"]
])("%s is refused, with its key", (_, value, key) =>
  expect(issues(value, ["a"]).map((issue) => issue.key)).toEqual([key])
)

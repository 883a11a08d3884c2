import { Arbitrary, Schema } from "effect"

export const oneOf = (...values) =>
  Arbitrary.map(
    Arbitrary.schema(Schema.Int.check(Schema.isBetween({ minimum: 0, maximum: values.length - 1 }))),
    (index) => values[index]
  )

/** Text that is thick with what YAML, BoxLang and terminals treat specially. */
export const awkwardText = Arbitrary.map(
  Arbitrary.array(
    oneOf(
      ...`ab 07"'#:\\-[]{}&*!|>%@\`,?~\t\n`,
      "---",
      "\n---\n",
      ": ",
      " #",
      "#x#",
      "é",
      "\u00A0",
      "翻",
      "🙂",
      "\u001B",
      "\u2028",
      "null",
      "name: "
    ),
    { maxLength: 14 }
  ),
  (parts) => parts.join("")
)

export const seeded = (runs) => ({ arbitrary: { seed: 20_270_104, runs, size: 20 } })

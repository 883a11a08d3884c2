/** The catalog as the `<available_skills>` block that an agent's prompt holds. */
import * as Effect from "effect/Effect"
import * as Xml from "effect/encoding/Xml"
import * as Stream from "effect/Stream"
import type { CatalogEntry } from "../report/BuildReport.ts"

/** XML cannot hold most control characters, not even escaped. */
const toXmlText = (text: string) => text.toWellFormed().replace(/(?![\t\n])[\p{Cc}\uFFFE\uFFFF]/gu, "\uFFFD")

const element = (name: string, children: Xml.Element["children"]): Xml.Element => ({ name, attributes: {}, children })

const block = (name: string, indent: string, children: ReadonlyArray<Xml.Element>) =>
  element(name, [...children.flatMap((child) => [`\n${indent}  `, child]), `\n${indent}`])

export const toPrompt = (skills: ReadonlyArray<CatalogEntry>): Effect.Effect<string> => {
  const entries = skills
    .filter(({ hidden }) => hidden !== true)
    .map(({ description, name, path }) => {
      const fields = Object.entries({ name, description, location: `/skills/${path}` })
      return block(
        "skill",
        "  ",
        fields.map(([key, text]) => element(key, [toXmlText(text)]))
      )
    })
  return Stream.fromIterable(Xml.toEvents(block("available_skills", "", entries))).pipe(
    Stream.pipeThroughChannel(Xml.encodeString()),
    Stream.mkString,
    Effect.orDie
  )
}

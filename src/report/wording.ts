import { closestMatch } from "leven"

/** "a, b, c and 4 more" */
export const some = (items: ReadonlyArray<string>, shown = 3): string =>
  items.length > shown ? `${items.slice(0, shown).join(", ")} and ${items.length - shown} more` : items.join(", ")

export const counted = (count: number, noun: string): string =>
  `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${count === 1 ? "" : "s"}`

/** The candidate that `word` is most likely a misspelling of. */
export const suggest = (word: string, candidates: ReadonlyArray<string>): string | undefined =>
  closestMatch(word, candidates, { maxDistance: Math.max(2, Math.floor(word.length / 3)) })

/** A sentence to add to a message about a file that steps made or changed. Empty where none did. */
export const madeBy = (steps: ReadonlyArray<string> = []): string =>
  steps.length === 0
    ? ""
    : ` This is about the text as it comes from ${steps.map((step) => `"${step}"`).join(" and ")}.`

/** Ends a message about a name that does not exist. */
export const didYouMean = (word: string, candidates: ReadonlyArray<string>, otherwise: string): string => {
  const meant = suggest(word, candidates)
  return meant === undefined ? otherwise : `Did you mean "${meant}"?`
}

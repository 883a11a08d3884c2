import { closestMatch } from "leven"

/** "a, b, c and 4 more" */
export const some = (items: ReadonlyArray<string>, shown = 3): string =>
  items.length > shown ? `${items.slice(0, shown).join(", ")} and ${items.length - shown} more` : items.join(", ")

export const counted = (count: number, noun: string): string =>
  `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${count === 1 ? "" : "s"}`

/** The candidate that `word` is most likely a misspelling of. */
export const suggest = (word: string, candidates: ReadonlyArray<string>): string | undefined =>
  closestMatch(word, candidates, { maxDistance: Math.max(2, Math.floor(word.length / 3)) })

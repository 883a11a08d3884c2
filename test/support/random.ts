/** A seeded source of choices, for tests that are no Effects. */
export const seededRandom = (seed) => {
  let state = seed * 2_654_435_761
  const below = (count) => Math.floor(((state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32) * count)
  const pick = (items) => items[below(items.length)]
  return { below, pick, some: (most, make) => Array.from({ length: 1 + below(most) }, make) }
}

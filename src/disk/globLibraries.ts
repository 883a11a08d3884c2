/** A module of its own, so that both load together and only when a pattern has to be matched. */
export { default as fastGlob } from "fast-glob"
export { default as picomatch } from "picomatch"

import * as Predicate from "effect/Predicate"

/** The system's code in what one of Node's functions threw. */
export const errnoOf = (thrown: unknown): string =>
  Predicate.hasProperty(thrown, "code") && Predicate.isString(thrown.code) ? thrown.code : "EIO"

/** Paths as this system spells them. */
import { dirname, sep } from "node:path"
import { ancestry } from "../disk/paths.ts"

/** `folder`, then each folder above it. */
export const upFrom = (folder: string): Array<string> => ancestry(folder, dirname)

/** As bxagents spells paths within. */
export const slashed = (given: string): string => given.replaceAll(sep, "/")

/** The reverse. */
export const native = (own: string): string => own.replaceAll("/", sep)

export const isInstalled = (file: string): boolean => file.split(/[/\\]/).includes("node_modules")

/** Paths as this system spells them. */
import * as path from "node:path"
import { ancestry } from "../disk/paths.ts"

/** `folder`, then each folder above it. */
export const upFrom = (folder: string): Array<string> => ancestry(folder, path.dirname)

/** As bxagents spells paths within. */
export const slashed = (native: string): string => native.replaceAll(path.sep, "/")

export const isInstalled = (file: string): boolean => file.split(/[/\\]/).includes("node_modules")

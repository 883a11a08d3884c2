/** Preloaded into a process, this prints its peak resident memory in kilobytes as the last line of standard error. */
import { writeSync } from "node:fs"

process.on("exit", () => writeSync(2, `\n${process.resourceUsage().maxRSS}`))

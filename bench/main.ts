/** `npm run bench -- [part…] [--collection <folder of skills>] [--against <another checkout>]` */
import * as os from "node:os"
import * as path from "node:path"
import { parseArgs } from "node:util"
import { partsAgainst } from "./against.ts"
import * as budgets from "./budgets.ts"
import { collection, copiers, huge, large, small } from "./rivals.ts"
import * as steps from "./steps.ts"
import { watch } from "./watch.ts"

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { against: { type: "string" }, collection: { type: "string" } }
})
const { against, collection: folder } = values

const usualParts: Readonly<Record<string, () => void | Promise<void>>> = {
  large,
  small,
  copiers,
  ...steps,
  ...budgets,
  watch,
  ...(folder !== undefined && { collection: () => collection(folder) }),
  // Last, because its files make this process large, and each start of another one slower.
  huge
}

const parts = against === undefined ? usualParts : partsAgainst(path.resolve(against), folder)

console.log(`## Node ${process.versions.node}, ${os.type()}, ${os.availableParallelism()} cores`)
for (const name of positionals.length > 0 ? positionals : Object.keys(parts)) {
  const part = parts[name]
  if (part === undefined) throw new Error(`There is no part "${name}". The parts are ${Object.keys(parts).join(", ")}.`)
  await part()
}

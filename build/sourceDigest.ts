import { createHash } from "node:crypto"
import * as fs from "node:fs"
import * as path from "node:path"

/** A digest of all files below `folder`, which is the same in any checkout. */
export const sourceDigest = (folder: string): string => {
  const hasher = createHash("sha256")
  const files = fs
    .readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((file) => file.replaceAll(path.sep, "/"))
  for (const file of files.filter((name) => fs.statSync(path.join(folder, name)).isFile()).toSorted()) {
    hasher.update(JSON.stringify([file, fs.readFileSync(path.join(folder, file), "utf8").replaceAll("\r\n", "\n")]))
  }
  return hasher.digest("hex").slice(0, 32)
}

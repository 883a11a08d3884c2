import { NotPortable } from "../index.ts"
import type { PortableSkill } from "./portableSkill.ts"

export interface Limits {
  readonly files: number
  readonly bytes: number
  /** Who sets them, in words. */
  readonly of: string
}

const unix = 3
const regularFile = 0o100000

/** The same bytes on any machine: a zip holds local time, so the date is given in that, and modes are of two kinds only. */
export const zip = async ({ files, source }: PortableSkill, prefix: string, limits: Limits): Promise<Uint8Array> => {
  const bytes = files.reduce((sum, file) => sum + file.bytes.length, 0)
  if (files.length > limits.files || bytes > limits.bytes) {
    const reason = `${limits.of} takes up to ${limits.files} files and ${Math.round(limits.bytes / 1e6)} MB, and this skill has ${files.length} files and ${Math.ceil(bytes / 1e6)} MB. Exclude some.`
    throw new NotPortable({ file: source, reason })
  }
  const { zipSync } = await import("fflate")
  const entries = files.map(
    ({ bytes: content, executable, path }) =>
      [prefix + path, [content, { os: unix, attrs: (regularFile | (executable ? 0o755 : 0o644)) * 2 ** 16 }]] as const
  )
  return zipSync(Object.fromEntries(entries) as Parameters<typeof zipSync>[0], { mtime: new Date(2000, 0, 1, 12) })
}

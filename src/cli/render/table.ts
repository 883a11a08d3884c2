/** The skills as a table. */
import * as ByteSize from "effect/ByteSize"
import type { ListedSkill } from "../../project/list.ts"
import { counted } from "../../report/wording.ts"
import { estimateTokens, heavyCatalogTokens } from "../../skills/tokens.ts"
import { oneLine, type Paint } from "./text.ts"
import { fit, padded, widthOf } from "./width.ts"

const gap = "  "

const sizeOf = (bytes: number) => ByteSize.format(ByteSize.bytes(bytes), { system: "decimal", precision: 1 })

/** Without `columns`, nothing is cut. */
export const toTable = (skills: ReadonlyArray<ListedSkill>, columns: number | undefined, paint: Paint): string => {
  if (skills.length === 0) return "No skills. Add one with `bxagents add skill <name>`."
  const rows = [
    { name: "NAME", size: "SIZE", description: "DESCRIPTION" },
    ...skills.map(({ description, name, size }) => ({
      name: oneLine(name),
      size: sizeOf(size),
      description: oneLine(description)
    }))
  ]
  const widest = (key: "name" | "size") => rows.reduce((width, row) => Math.max(width, widthOf(row[key])), 0)
  const nameWidth = Math.min(widest("name"), Math.floor((columns ?? Infinity) * 0.4))
  const sizeWidth = widest("size")
  const room = (columns ?? Infinity) - nameWidth - sizeWidth - 2 * gap.length
  const [head, ...body] = rows.map(({ description, name, size }) =>
    [
      padded(fit(name, nameWidth), nameWidth),
      size.padStart(sizeWidth),
      room === Infinity ? description : fit(description, room)
    ]
      .join(gap)
      .trimEnd()
  )
  const tokens = estimateTokens(skills)
  const total = sizeOf(skills.reduce((sum, { size }) => sum + size, 0))
  const footer = `${counted(skills.length, "skill")}, ${total}. The catalog costs about ${counted(tokens, "token")} (4 bytes each).`
  const burden =
    tokens > heavyCatalogTokens
      ? [
          paint(
            "yellow",
            "That goes with every model call. Shorten descriptions, exclude skills, or hide some from the model."
          )
        ]
      : []
  return [paint("bold", head!), ...body, "", paint("dim", footer), ...burden].join("\n")
}

import * as Effect from "effect/Effect"
import * as List from "../../project/list.ts"
import { toPrompt } from "../../skills/prompt.ts"
import { toCatalogEntry } from "../../skills/Skill.ts"
import type { Flags, Handler } from "../Handler.ts"
import * as Invocation from "../Invocation.ts"
import * as Progress from "../progress.ts"
import { toTable } from "../render/table.ts"

export interface Options extends Flags {
  readonly format: "text" | "prompt"
}

export const list: Handler<Options> = Effect.fnUntraced(function* ({ format, ...flags }) {
  const invocation = yield* Invocation.make(flags, true)
  const { columns, result } = invocation.screen
  const { finish, onEvent } = yield* Progress.make(invocation.screen)
  let skills: ReadonlyArray<List.ListedSkill> = []
  const report = yield* invocation.report((config) =>
    Effect.map(List.list(config, { onEvent }), (listing) => ({
      ...listing,
      skills: (skills = listing.skills).map(toCatalogEntry)
    }))
  )
  finish()
  const prompt = format === "prompt" && !flags.json ? yield* toPrompt(skills) : undefined
  yield* invocation.conclude(report, () => [prompt ?? toTable(skills, columns(), result.paint)])
}, Effect.scoped)

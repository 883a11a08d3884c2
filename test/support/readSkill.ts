import { Result } from "effect"
import { readSkill } from "../../src/skills/readSkill.ts"
import { splitSkill } from "../../src/skills/splitSkill.ts"

export const readBytes = (bytes) =>
  Result.flatMap(splitSkill("SKILL.md", bytes), (split) => readSkill("SKILL.md", split))

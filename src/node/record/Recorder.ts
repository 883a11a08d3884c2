/** The engine's `Recorder` for one run of one loaded config. */
import * as path from "node:path"
import * as Effect from "effect/Effect"
import * as Digest from "../../disk/Digest.ts"
import { heldVariable } from "../../disk/Lock.ts"
import {
  absent,
  assumed,
  emptyNotes,
  type Focus,
  type Notes,
  type Recorder,
  type Surroundings
} from "../../engine/Reads.ts"
import { hasSecretName, isBase } from "../../engine/Variables.ts"
import { install } from "./hooks.ts"
import { type Listener, unheard } from "./Listener.ts"
import * as Naming from "./Naming.ts"
import { ownPaths, type Transcript } from "./Transcript.ts"

const mostWords = 500

/** Errs towards more words: a quoted text counts both whole and split. */
const wordsIn = (line: string): Array<string> => {
  const quoted = [...line.matchAll(/"([^"]*)"|'([^']*)'/g)].map(([, double, single]) => double ?? single!)
  const words = [...line.split("\n"), ...quoted, ...line.split(/[\s;|&<>()='"`,]+/)]
  return [...new Set(words)]
    .filter((word) => word !== "" && word.length < 1024 && !word.includes("\0"))
    .slice(0, mostWords)
}

const loadedNotes = (transcript: Transcript, naming: Naming.Naming, unkeyed: ReadonlyArray<unknown>): Notes => {
  const notes = emptyNotes()
  for (const { file, kind, seen } of transcript.paths.values()) {
    const name = naming.nameOf(kind, file)
    if (name === undefined || notes.reads.has(name)) continue
    notes.reads.set(
      name,
      name.startsWith("package ")
        ? naming.observe(name)
        : kind === "listing"
          ? naming.listingDigest(file, JSON.parse(seen) ?? undefined)
          : seen
    )
    notes.isOpaque ||= naming.isNative(name)
  }
  // A variable that is not set is left out, since the cache's own ones can be told only by their values.
  transcript.variables.forEach((value, name) => {
    if (value === undefined || isBase(name)) return
    notes.values.set(name, value)
    if (name !== heldVariable && !name.startsWith("BXAGENTS_CACHE_") && !unkeyed.includes(value))
      notes.reads.set(`variable ${name}`, Naming.variableDigest(name, value))
  })
  if (transcript.printed.length > 0)
    notes.reads.set("output of a process that the config ran", Digest.ofJson(transcript.printed))
  notes.isOpaque ||= transcript.outOfSight.length > 0
  const sorted = [...notes.reads].toSorted(([a], [b]) => (a < b ? -1 : 1))
  return { ...notes, reads: new Map(sorted) }
}

export const make = (transcript: Transcript, surroundings: Surroundings, unkeyed: ReadonlyArray<unknown>): Recorder => {
  const naming = Naming.make(surroundings)
  const isDeclared = (focus: Focus, name: string) =>
    /^(file|probe|module) /.test(name) && focus.isDeclaredFile(name.slice(name.indexOf(" ") + 1))
  let always: ReadonlyArray<string> | undefined

  const assume = (focus: Focus, line: string, folder: string, isOwn: (file: string) => boolean) => {
    const { reads } = focus.notes
    const add = (name: string | undefined, evenIfAbsent: boolean) => {
      if (name === undefined || reads.has(assumed + name) || isDeclared(focus, name)) return
      const digest = naming.observe(assumed + name)
      if (digest !== absent || evenIfAbsent) reads.set(assumed + name, digest)
    }
    if (focus.isExact || !focus.isSkippable) return
    for (const name of (always ??= naming.always())) add(name, true)
    for (const word of wordsIn(line)) {
      const file = path.resolve(folder, word)
      // A name is stored, so a word that is no file is kept only if it looks like one and holds no secret.
      if (!isOwn(file))
        add(naming.nameOf("file", file), /^[\w@./-]*[./][\w@./-]*$/.test(word) && focus.mask(word) === word)
      if (/^[\w][\w.+-]*$/.test(word)) add(`program ${word}`, false)
    }
  }

  const listenerFor = (focus: Focus): Listener => {
    const { isSkippable, notes } = focus
    const [own, seen, set] = [ownPaths(), new Set<string>(), new Set<string>()]
    const goesOutOfSight: Listener["goesOutOfSight"] = (line, folder) => {
      notes.isOpaque = true
      assume(focus, line, folder, own.has)
    }
    return {
      isOpen: true,
      mask: focus.mask,
      extraVariables: { [heldVariable]: surroundings.heldLocks },
      lists: (name) => focus.listsVariable(name) || set.has(name) || transcript.set.has(name),
      writes: own.add,
      reads: (kind, file) => {
        if (!isSkippable || seen.size === seen.add(kind + file).size || own.has(file)) return
        const name = naming.nameOf(kind, file)
        if (name === undefined || notes.reads.has(name) || isDeclared(focus, name)) return
        notes.reads.set(name, naming.observe(name))
        if (kind === "module" && naming.isNative(name)) goesOutOfSight("", "")
      },
      readsVariable: (name, value) => {
        if (set.has(name) || !(isSkippable || hasSecretName(name))) return
        if (value !== undefined) notes.values.set(name, value)
        if (focus.countsVariable(name) && !name.startsWith("BXAGENTS_CACHE_"))
          notes.reads.set(`variable ${name}`, Naming.variableDigest(name, value))
      },
      readsPrefix: (prefix) => void notes.reads.set(`prefix ${prefix}`, naming.observe(`prefix ${prefix}`)),
      setsVariable: (name) => void set.add(name),
      goesOutOfSight,
      waitsFor: (line, folder, run) => {
        unheard(() => goesOutOfSight(line, folder))
        run()
      }
    }
  }

  return {
    loaded: loadedNotes(transcript, naming, unkeyed),
    observe: (name) => unheard(() => naming.observe(name)),
    install: install(["reads", "processes", "output"]),
    record: (focus, effect) =>
      Effect.flatMap(
        Effect.promise(() => import("./inEffects.ts")),
        ({ listenTo }) => listenTo(listenerFor(focus), effect)
      ),
    assume: (focus, line) => unheard(() => assume(focus, line, surroundings.root, () => false))
  }
}

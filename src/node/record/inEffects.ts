/** Makes an Effect's reads reach a listener. */
import * as ConfigProvider from "effect/ConfigProvider"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as Predicate from "effect/Predicate"
import * as Tracer from "effect/Tracer"
import { Tuning } from "../../disk/Platform.ts"
import { calls, noteCall } from "./fileCalls.ts"
import { type Listener, notify, storage, unheard } from "./Listener.ts"

const wrapped = new WeakMap<FileSystem.FileSystem, FileSystem.FileSystem>()

/** Effect's own `FileSystem` took hold of Node's functions before they were wrapped. */
const recording = (fs: FileSystem.FileSystem): FileSystem.FileSystem => {
  if (wrapped.has(fs)) return wrapped.get(fs)!
  const methods = [...calls].flatMap(([name, call]) => {
    const method: unknown = Reflect.get(fs, name)
    if (!Predicate.isFunction(method)) return []
    const noting = (...args: ReadonlyArray<unknown>) => {
      const result: unknown = Reflect.apply(method, fs, args)
      if (Effect.isEffect(result)) return Effect.suspend(() => (noteCall(call, args), result))
      noteCall(call, args)
      return result
    }
    return [[name, noting] as const]
  })
  const copy = { ...fs, ...Object.fromEntries(methods) }
  wrapped.set(fs, copy).set(copy, copy)
  return copy
}

/** Effect's default provider copies all variables once, so that nobody would see which of them is asked for. */
const byName = ConfigProvider.make((path) =>
  Effect.suspend(() => {
    const name = path.join("_")
    const value = process.env[name]
    const prefix = name === "" ? "" : `${name}_`
    if (value === undefined) notify((listener) => listener.readsPrefix(prefix))
    const below = unheard(() => Object.keys(process.env)).filter((other) => other.startsWith(prefix))
    return ConfigProvider.fromEnvRecord({
      ...Object.fromEntries(below.map((other) => [other, "set"])),
      [name]: value
    }).load(path)
  })
)

/** A fiber may be woken from within another, so the listener is set for each of its operations and not just once. */
const tracerFor = (tracer: Tracer.Tracer, listener: Listener): Tracer.Tracer => ({
  span: (options) => tracer.span(options),
  context: (primitive, fiber) => {
    const evaluate = () =>
      tracer.context === undefined ? primitive["~effect/Effect/evaluate"](fiber) : tracer.context(primitive, fiber)
    return listener.isOpen && storage.getStore() !== listener ? storage.run(listener, evaluate) : evaluate()
  }
})

export const listenTo = <A, E, R>(listener: Listener, effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.contextWith((outer: Context.Context<never>) => {
    const fs = Context.getOrUndefined(outer, FileSystem.FileSystem)
    const tuning = Context.getOrUndefined(outer, Tuning)
    let own: Context.Context<never> = Context.make(
      Tracer.Tracer,
      tracerFor(Context.get(outer, Tracer.Tracer), listener)
    )
    if (fs !== undefined) own = Context.add(own, FileSystem.FileSystem, recording(fs))
    if (fs !== undefined && tuning?.fileSystem === fs)
      own = Context.add(own, Tuning, { ...tuning, fileSystem: recording(fs) })
    if (!outer.mapUnsafe.has(ConfigProvider.ConfigProvider.key))
      own = Context.add(own, ConfigProvider.ConfigProvider, byName)
    return Effect.provideContext(effect, own)
  }).pipe(Effect.ensuring(Effect.sync(() => (listener.isOpen = false))))

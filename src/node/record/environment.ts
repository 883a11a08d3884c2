/** `process.env` for code that is being recorded. */
import { current, notify } from "./Listener.ts"

const proxies = new WeakMap<object, NodeJS.ProcessEnv>()

export const isProxy = (value: unknown): boolean => proxies.get(value as object) === value && value !== undefined

export const proxyFor = (real: NodeJS.ProcessEnv): NodeJS.ProcessEnv => {
  /** Listing an object asks after each name that it gave, and that is no read. */
  let justListed = new Set<string | symbol>()
  const valueOf = (name: string) => current()?.extraVariables[name] ?? real[name]
  const read = (name: string | symbol) => {
    if (typeof name === "string" && !(name in Object.prototype))
      notify((listener) => name in listener.extraVariables || listener.readsVariable(name, real[name]))
  }
  const set = (name: string | symbol) =>
    typeof name === "string" && notify((listener) => listener.setsVariable(name, real[name]))
  const proxy =
    proxies.get(real) ??
    new Proxy(real, {
      get: (_, name) => (read(name), typeof name === "string" ? valueOf(name) : Reflect.get(real, name)),
      has: (_, name) => (read(name), name in real),
      set: (_, name, value) => (set(name), Reflect.set(real, name, value)),
      deleteProperty: (_, name) => (set(name), Reflect.deleteProperty(real, name)),
      ownKeys: () => {
        const listener = current()
        const names =
          listener === undefined
            ? Object.keys(real)
            : [...Object.keys(real).filter(listener.lists), ...Object.keys(listener.extraVariables)]
        return [...(justListed = new Set(names))]
      },
      getOwnPropertyDescriptor: (_, name) => {
        if (!justListed.delete(name)) read(name)
        const extra = typeof name === "string" ? current()?.extraVariables[name] : undefined
        return extra === undefined
          ? Reflect.getOwnPropertyDescriptor(real, name)
          : { value: extra, configurable: true, enumerable: true, writable: true }
      }
    })
  proxies.set(real, proxy).set(proxy, proxy)
  return proxy
}

/**
 * Events for the entries of single folders. Linux has a cheap watch for each. macOS and Windows allow only a few thousand
 * watches, but have recursive ones, so there all folders of a source share the watch on its top.
 */
import type * as fs from "node:fs"
import * as path from "node:path"
import { upFrom } from "./paths.ts"

export interface Subscriber {
  /** False for a folder that is only on the way to something, such as the user's home. */
  readonly isSource: boolean
  readonly onEvent: (event: string, name: string | null) => void
  readonly onError: (thrown: unknown) => void
}

/** Gives a function that ends the subscription. It throws where the folder cannot be watched. */
export type Subscribe = (folder: string, subscriber: Subscriber) => () => void

export const subscriptions = (platform: NodeJS.Platform, watch: typeof fs.watch): Subscribe => {
  const shared = new Map<string, { readonly handle: fs.FSWatcher; readonly subscribers: Map<string, Subscriber> }>()

  const share = (top: string) => {
    const subscribers = new Map<string, Subscriber>()
    const handle = watch(top, { recursive: true }, (event, name) => {
      if (name === null) return subscribers.forEach(({ onEvent }) => onEvent(event, null))
      const entry = path.join(top, name)
      subscribers.get(path.dirname(entry))?.onEvent(event, path.basename(entry))
    })
    handle.on("error", (thrown) => [...subscribers.values()].forEach(({ onError }) => onError(thrown)))
    shared.set(top, { handle, subscribers })
    return top
  }

  return (folder, subscriber) => {
    if (!subscriber.isSource || (platform !== "darwin" && platform !== "win32")) {
      const handle = watch(folder, subscriber.onEvent).on("error", subscriber.onError)
      return () => handle.close()
    }
    const top = upFrom(folder).find((above) => shared.has(above)) ?? share(folder)
    const { handle, subscribers } = shared.get(top)!
    subscribers.set(folder, subscriber)
    return () => {
      subscribers.delete(folder)
      if (subscribers.size === 0 && shared.delete(top)) handle.close()
    }
  }
}

/** Where the cache server is. The config wins over the variables. */
import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"

export interface Given {
  readonly url?: string | undefined
  readonly token?: string | Redacted.Redacted | undefined
  readonly team?: string | undefined
  readonly signatureKey?: string | Redacted.Redacted | undefined
  readonly readOnly?: boolean | undefined
}

export interface Resolved {
  readonly url: string
  readonly token: Redacted.Redacted | undefined
  readonly team: string | undefined
  readonly signatureKey: Redacted.Redacted | undefined
  readonly proxy: { readonly httpProxy: string; readonly httpsProxy: string; readonly noProxy: string }
}

/** An empty value counts as none, as CI gives it for a missing secret. */
const variable = (name: string) => Effect.orElseSucceed(Config.String(name), () => "")

const setting = (given: string | Redacted.Redacted | undefined, name: string) =>
  Effect.map(
    variable(name),
    (fallback) =>
      (given === undefined || Predicate.isString(given) ? given : Redacted.value(given)) || fallback || undefined
  )

const proxyVariable = (name: string) =>
  Effect.zipWith(variable(name), variable(name.toUpperCase()), (lower, upper) => lower || upper)

/** `undefined` without a URL. */
export const resolve = Effect.fnUntraced(function* (given: Given): Effect.fn.Return<Resolved | undefined> {
  const url = yield* setting(given.url, "BXAGENTS_CACHE_URL")
  if (url === undefined) return undefined
  const secret = (value: string | undefined) => (value === undefined ? undefined : Redacted.make(value))
  const anyProxy = yield* proxyVariable("all_proxy")
  return {
    url,
    token: secret(yield* setting(given.token, "BXAGENTS_CACHE_TOKEN")),
    team: yield* setting(given.team, "BXAGENTS_CACHE_TEAM"),
    signatureKey: secret(yield* setting(given.signatureKey, "BXAGENTS_CACHE_SIGNATURE_KEY")),
    proxy: {
      httpProxy: (yield* proxyVariable("http_proxy")) || anyProxy,
      httpsProxy: (yield* proxyVariable("https_proxy")) || anyProxy,
      noProxy: yield* proxyVariable("no_proxy")
    }
  }
})

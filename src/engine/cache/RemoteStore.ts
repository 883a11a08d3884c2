/** Entries on a server that speaks Turborepo's remote cache protocol: GET and PUT `/v8/artifacts/<key>`. */
import { createHmac, timingSafeEqual } from "node:crypto"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as FetchHttpClient from "effect/http/FetchHttpClient"
import * as HttpClient from "effect/http/HttpClient"
import * as HttpClientRequest from "effect/http/HttpClientRequest"
import type { HttpClientResponse } from "effect/http/HttpClientResponse"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { CacheError, CacheStore, tooLarge } from "./CacheStore.ts"
import type { Resolved } from "./RemoteSettings.ts"

export interface Options extends Resolved {
  readonly maxSize: number
}

/** What common servers accept. An entry is held in memory on its way, since its signature covers all of it. */
const largestEntry = 100 * 2 ** 20

/** A request may take this long, plus the time that its bytes take at the slowest rate worth waiting for. */
const patienceMs = 5000
const slowestBytesPerMs = 256

const mostRedirects = 10
const retryPausesMs = [200, 800]
const longestRetryPauseMs = 2000

/** Fails when the time for the bytes moved so far is up, so that a trickle cannot hold a build any more than silence. */
const deadline = Effect.fnUntraced(function* (moved: () => number) {
  const start = yield* Clock.currentTimeMillis
  let left = patienceMs
  while (left > 0) {
    yield* Effect.sleep(left)
    left = start + patienceMs + moved() / slowestBytesPerMs - (yield* Clock.currentTimeMillis)
  }
  return yield* new CacheError({ reason: "the server did not answer in time", isDown: true })
})

const refusal = (status: number): CacheError =>
  new CacheError({
    reason: `the server answered ${status}${[400, 401, 403].includes(status) ? "; check the token and the team" : ""}`,
    isDown: [502, 503, 504].includes(status)
  })

/** The client's own errors hold the request, and with it the token, so nothing of them is passed on. */
const toCacheError = (error: unknown): CacheError => {
  if (error instanceof CacheError) return error
  return Predicate.isTagged(error, "PlatformError")
    ? new CacheError({ reason: "the entry could not be staged" })
    : new CacheError({ reason: "the connection failed", isDown: true })
}

/** Turborepo's signature: an HMAC over these four fields, each with its length before it. */
export const signatureOf = (secret: string, key: string, teamId: string, body: Uint8Array): string => {
  const hmac = createHmac("sha256", secret)
  for (const field of ["artifact-signature:v2", key, teamId]
    .map((text): Uint8Array => Buffer.from(text))
    .concat([body])) {
    const length = Buffer.alloc(8)
    length.writeBigUInt64LE(BigInt(field.length))
    hmac.update(length).update(field)
  }
  return hmac.digest("base64")
}

const make = Effect.fnUntraced(function* ({
  signatureKey,
  team,
  token,
  url,
  ...options
}: Options): Effect.fn.Return<CacheStore["Service"], never, FileSystem.FileSystem | HttpClient.HttpClient> {
  const fs = yield* FileSystem.FileSystem
  const client = HttpClient.withScope(yield* HttpClient.HttpClient)
  const maxSize = Math.min(options.maxSize, largestEntry)
  // As Turborepo does it: an id goes by `teamId`, a name by `slug`.
  const teamId = team?.startsWith("team_") === true ? team : undefined
  const query = team === undefined ? "" : `?${teamId === undefined ? "slug" : "teamId"}=${encodeURIComponent(team)}`
  const tagOf = (key: string, body: Uint8Array) =>
    signatureKey && signatureOf(Redacted.value(signatureKey), key, teamId ?? "", body)

  const send = Effect.fnUntraced(function* (
    key: string,
    body?: Uint8Array
  ): Effect.fn.Return<HttpClientResponse, unknown, Scope.Scope> {
    const first = yield* Effect.try(() => new URL(`${url.replace(/\/+$/, "")}/v8/artifacts/${key}${query}`))
    const pauses = [...retryPausesMs]
    const tag = body && tagOf(key, body)
    for (let [target, redirects] = [first, 0]; ;) {
      let request = HttpClientRequest.make(body === undefined ? "GET" : "PUT")(target, {
        headers: tag === undefined ? {} : { "x-artifact-tag": tag }
      })
      if (body !== undefined) request = HttpClientRequest.bodyUint8Array(request, body, "application/octet-stream")
      // The token is for this server alone, and not for a storage service that it sends us on to.
      if (token !== undefined && target.origin === first.origin) request = HttpClientRequest.bearerToken(request, token)
      const response = yield* client.execute(request)
      const { headers, status } = response
      const location = headers["location"]
      // The other redirects turn an upload into a GET, whose success would say nothing.
      if (
        location !== undefined &&
        [307, 308, ...(body === undefined ? [301, 302, 303] : [])].includes(status) &&
        redirects++ < mostRedirects
      ) {
        target = yield* Effect.try(() => new URL(location, target))
      } else if ((status === 429 || (status >= 500 && status !== 501)) && pauses.length > 0) {
        yield* Effect.sleep(
          Math.min(Math.max(pauses.shift()!, Number(headers["retry-after"]) * 1000 || 0), longestRetryPauseMs)
        )
      } else return response
    }
  })

  const bounded = <A, E>(exchange: Effect.Effect<A, E, Scope.Scope>, moved: () => number) =>
    Effect.scoped(exchange).pipe(Effect.raceFirst(deadline(moved)), Effect.mapError(toCacheError))

  let mayUpload = true
  return {
    get: (key, to) =>
      Effect.suspend(() => {
        const chunks: Array<Uint8Array> = []
        let received = 0
        const download = Effect.gen(function* () {
          const { headers, status, stream } = yield* send(key)
          if (status === 404) return false
          if (status !== 200) return yield* refusal(status)
          if (Number(headers["content-length"]) > maxSize) return yield* tooLarge(maxSize)
          yield* Stream.runForEach(stream, (chunk) =>
            (received += chunk.length) > maxSize
              ? Effect.fail(tooLarge(maxSize))
              : Effect.sync(() => chunks.push(chunk))
          )
          const body = Buffer.concat(chunks)
          const [wanted, given] = [tagOf(key, body), headers["x-artifact-tag"] ?? ""].map((tag) =>
            tag === undefined ? undefined : Buffer.from(tag)
          )
          if (wanted !== undefined && !(wanted.length === given!.length && timingSafeEqual(wanted, given!))) {
            return yield* new CacheError({ reason: "an entry is not signed with this signature key" })
          }
          yield* fs.writeFile(to, body)
          return true
        })
        return bounded(download, () => received)
      }),
    put: Effect.fnUntraced(function* (key, from) {
      if (!mayUpload) return
      const size = Number((yield* fs.stat(from)).size)
      if (size > maxSize) return yield* tooLarge(maxSize)
      const { status } = yield* bounded(send(key, yield* fs.readFile(from)), () => size)
      mayUpload &&= status !== 401 && status !== 403
      if (status < 200 || status > 299) return yield* refusal(status)
    }, Effect.mapError(toCacheError))
  }
})

/** Node's own `fetch` knows no proxies. */
const fetchLayer = ({ proxy }: Options): Layer.Layer<never> =>
  proxy.httpProxy === "" && proxy.httpsProxy === ""
    ? Layer.empty
    : Layer.effect(
        FetchHttpClient.Fetch,
        Effect.gen(function* () {
          const { EnvHttpProxyAgent, fetch } = yield* Effect.promise(() => import("undici"))
          let dispatcher: InstanceType<typeof EnvHttpProxyAgent> | undefined
          yield* Effect.addFinalizer(() => Effect.promise(async () => dispatcher?.destroy()))
          const throughProxy = async (...[input, init]: Parameters<typeof fetch>) =>
            fetch(input, {
              ...init,
              dispatcher: (dispatcher ??= new EnvHttpProxyAgent({ ...proxy, proxyTunnel: false }))
            })
          return throughProxy as unknown as typeof globalThis.fetch
        })
      )

export const layer = (options: Options): Layer.Layer<CacheStore, never, FileSystem.FileSystem> =>
  Layer.effect(CacheStore, make(options)).pipe(
    Layer.provide(Layer.fresh(FetchHttpClient.layer)),
    Layer.provide([fetchLayer(options), Layer.succeed(FetchHttpClient.RequestInit, { redirect: "manual" })])
  )

/** Entries on a server that speaks Turborepo's remote cache protocol: GET and PUT `/v8/artifacts/<key>`. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as FileSystem from "effect/FileSystem"
import * as FetchHttpClient from "effect/http/FetchHttpClient"
import * as HttpClient from "effect/http/HttpClient"
import * as HttpClientRequest from "effect/http/HttpClientRequest"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import type * as Redacted from "effect/Redacted"
import * as Stream from "effect/Stream"
import { CacheError, Store, tooLarge } from "./Store.ts"

export interface Options {
  readonly url: string
  readonly token: Redacted.Redacted | undefined
  readonly team: string | undefined
  readonly maxSize: number
}

/** What common servers accept. An upload is held in memory, since fetch sends no length with a stream. */
const largestEntry = 100 * 2 ** 20

/** A request may take this long, plus the time that its bytes take at the slowest rate worth waiting for. */
const patienceMs = 5000
const slowestBytesPerMs = 256

/** Fails when the time for the bytes moved so far is up, so that a trickle cannot hold a build any more than silence. */
const deadline = Effect.fnUntraced(function* (moved: () => number) {
  const start = yield* Clock.currentTimeMillis
  let left = patienceMs
  while (left > 0) {
    yield* Effect.sleep(left)
    left = start + patienceMs + moved() / slowestBytesPerMs - (yield* Clock.currentTimeMillis)
  }
  return yield* new CacheError({ reason: "the server did not answer in time" })
})

const refusal = (status: number): CacheError =>
  new CacheError({
    reason: `the server answered ${status}${[400, 401, 403].includes(status) ? "; check the token and the team" : ""}`
  })

/** The client's own errors hold the request, and with it the token, so nothing of them is passed on. */
const toCacheError = (error: unknown): CacheError =>
  error instanceof CacheError
    ? error
    : new CacheError({
        reason: Predicate.isTagged(error, "PlatformError") ? "the entry could not be staged" : "the connection failed"
      })

export const make = Effect.fnUntraced(function* ({
  team,
  token,
  url,
  ...options
}: Options): Effect.fn.Return<Store["Service"], never, FileSystem.FileSystem | HttpClient.HttpClient> {
  const fs = yield* FileSystem.FileSystem
  const client = HttpClient.withScope(yield* HttpClient.HttpClient)
  const maxSize = Math.min(options.maxSize, largestEntry)

  const request = (method: "GET" | "PUT", key: string) =>
    HttpClientRequest.make(method)(`${url.replace(/\/+$/, "")}/v8/artifacts/${key}`, {
      // As Turborepo does it: an id goes by `teamId`, a name by `slug`.
      urlParams: team === undefined ? {} : { [team.startsWith("team_") ? "teamId" : "slug"]: team }
    }).pipe((bare) => (token === undefined ? bare : HttpClientRequest.bearerToken(bare, token)))

  const bounded = <A, E, R>(exchange: Effect.Effect<A, E, R>, moved: () => number) =>
    Effect.scoped(exchange).pipe(Effect.raceFirst(deadline(moved)), Effect.mapError(toCacheError))

  return {
    get: (key, to) =>
      Effect.suspend(() => {
        let received = 0
        const download = Effect.gen(function* () {
          const { headers, status, stream } = yield* client.execute(request("GET", key))
          if (status === 404) return false
          if (status !== 200) return yield* refusal(status)
          if (Number(headers["content-length"]) > maxSize) return yield* tooLarge(maxSize)
          yield* stream.pipe(
            Stream.tap((chunk) =>
              (received += chunk.length) > maxSize ? Effect.fail(tooLarge(maxSize)) : Effect.void
            ),
            Stream.run(fs.sink(to))
          )
          return true
        })
        return bounded(download, () => received)
      }),
    put: Effect.fnUntraced(function* (key, from) {
      const size = Number((yield* fs.stat(from)).size)
      if (size > maxSize) return yield* tooLarge(maxSize)
      const upload = HttpClientRequest.bodyUint8Array(
        request("PUT", key),
        yield* fs.readFile(from),
        "application/octet-stream"
      )
      const { status } = yield* bounded(client.execute(upload), () => size)
      if (status < 200 || status > 299) return yield* refusal(status)
    }, Effect.mapError(toCacheError))
  }
})

export const layer = (options: Options): Layer.Layer<Store, never, FileSystem.FileSystem> =>
  Layer.provide(Layer.effect(Store, make(options)), FetchHttpClient.layer)

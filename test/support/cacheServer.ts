/** A cache server on loopback that can be told to misbehave. */
import * as http from "node:http"
import { buffer } from "node:stream/consumers"
import { Effect } from "effect"

export const cacheServer = Effect.gen(function* () {
  const state = { url: "", entries: new Map(), tags: new Map(), requests: [], misbehave: undefined }
  const server = http.createServer(async (request, response) => {
    const body = await buffer(request)
    const { pathname } = new URL(request.url, state.url)
    state.requests.push(request)
    if (state.misbehave !== undefined) return state.misbehave(response, request)
    if (request.method === "PUT") {
      state.entries.set(pathname, body)
      state.tags.set(pathname, request.headers["x-artifact-tag"])
    }
    if (state.tags.get(pathname) !== undefined) response.setHeader("x-artifact-tag", state.tags.get(pathname))
    response
      .writeHead(state.entries.has(pathname) ? 200 : 404)
      .end(request.method === "GET" ? state.entries.get(pathname) : "")
  })
  const stop = Effect.sync(() => server.close().closeAllConnections())
  yield* Effect.acquireRelease(
    Effect.callback((resume) => void server.listen(0, "127.0.0.1", () => resume(Effect.void))),
    () => stop
  )
  return Object.assign(state, { url: `http://127.0.0.1:${server.address().port}`, stop })
})

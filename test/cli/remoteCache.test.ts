import { spawn } from "node:child_process"
import { once } from "node:events"
import * as net from "node:net"
import { expect, it, onTestFinished } from "vitest"
import { checkout, configOf, Project, temporaryFolder } from "../support/Cli.ts"
import { stepOf, tagsOf } from "../support/Sandbox.ts"

const freePort = async () => {
  const server = net.createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  const { port } = server.address()
  await once(server.close(), "close")
  return port
}

const serve = async (env) => {
  const port = await freePort()
  const server = spawn(process.execPath, [`${checkout}/node_modules/turborepo-remote-cache/dist/cli.js`], {
    stdio: "ignore",
    env: {
      NODE_ENV: "production",
      HOST: "127.0.0.1",
      PORT: `${port}`,
      TURBO_TOKEN: "right",
      STORAGE_PATH: temporaryFolder(),
      STORAGE_PATH_USE_TMP_FOLDER: "false",
      ...env
    }
  })
  onTestFinished(() => void server.kill("SIGKILL"))
  const url = `http://127.0.0.1:${port}`
  await expect.poll(async () => (await fetch(`${url}/v8/artifacts/status`)).status).toBe(200)
  return url
}

/** Builds two steps, one after the other, in a new checkout. The first depends on `text`. */
const buildWith = (url, env = {}, text = "made once") => {
  const step = (name, more) =>
    `defineStep({ name: "${name}", ${more} inputs: ["${name}"], outputs: ["${name}"], command: 'cp ${name} "$BXAGENTS_OUT/${name}"' })`
  const project = new Project({
    p: text,
    q: "same",
    ...configOf(`{ steps: [${step("p", "")}, ${step("q", 'after: ["p"],')}] }`)
  })
  const report = project.json(["build"], {
    BXAGENTS_CACHE_URL: url,
    BXAGENTS_CACHE_TOKEN: "right",
    BXAGENTS_CACHE_TEAM: "blue",
    ...env
  })
  expect(project.read(".build/p")).toBe(text)
  return [stepOf(report, "p").status, stepOf(report, "q").status, ...tagsOf(report.warnings)].join(" ")
}

it("a second checkout restores from turborepo-remote-cache, also where that refuses its uploads", async () => {
  const STORAGE_PATH = temporaryFolder()
  const url = await serve({ STORAGE_PATH })
  expect([buildWith(url), buildWith(url), buildWith(url, { BXAGENTS_CACHE_TOKEN: "wrong" })]).toEqual([
    "ran ran",
    "restored restored",
    "ran ran CacheFailed"
  ])
  expect(buildWith(await serve({ STORAGE_PATH, READ_ONLY: "true" }), {}, "other")).toBe("ran restored CacheFailed")
})

it("with a signature key, only entries that are signed with it are used", async () => {
  const url = await serve({ TURBO_REMOTE_CACHE_SIGNATURE_KEY: "a".repeat(32) })
  expect([..."aab"].map((letter) => buildWith(url, { BXAGENTS_CACHE_SIGNATURE_KEY: letter.repeat(32) }))).toEqual([
    "ran ran",
    "restored restored",
    "ran ran CacheFailed"
  ])
})

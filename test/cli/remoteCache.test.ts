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

it("a second checkout restores a step from turborepo-remote-cache", async () => {
  const port = await freePort()
  const server = spawn(process.execPath, [`${checkout}/node_modules/turborepo-remote-cache/dist/cli.js`], {
    stdio: "ignore",
    env: {
      NODE_ENV: "production",
      HOST: "127.0.0.1",
      PORT: `${port}`,
      TURBO_TOKEN: "right",
      STORAGE_PATH: temporaryFolder(),
      STORAGE_PATH_USE_TMP_FOLDER: "false"
    }
  })
  onTestFinished(() => void server.kill("SIGKILL"))
  const url = `http://127.0.0.1:${port}`
  await expect.poll(async () => (await fetch(`${url}/v8/artifacts/status`)).status).toBe(200)

  const buildWith = (token) => {
    const step = `defineStep({ name: "costly", inputs: ["in"], outputs: ["app/out"], command: 'touch ran; cp in "$BXAGENTS_OUT/app/out"' })`
    const project = new Project({ in: "made once", ...configOf(`{ steps: [${step}] }`) })
    const report = project.json(["build"], {
      BXAGENTS_CACHE_URL: url,
      BXAGENTS_CACHE_TOKEN: token,
      BXAGENTS_CACHE_TEAM: "blue"
    })
    expect(project.read(".build/app/out")).toBe("made once")
    return [stepOf(report, "costly").status, project.has("ran"), ...tagsOf(report.warnings)]
  }
  expect(buildWith("right")).toEqual(["ran", true])
  expect(buildWith("right")).toEqual(["restored", false])
  expect(buildWith("wrong")).toEqual(["ran", true, "CacheFailed"])
})

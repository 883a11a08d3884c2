/** The built command line, in a throwaway project on the real disk. */
import { spawn, spawnSync } from "node:child_process"
import * as fs from "node:fs"
import * as os from "node:os"
import * as path from "node:path"
import { onTestFinished } from "vitest"

export const checkout = path.resolve(import.meta.dirname, "../..")
export const bin = path.join(checkout, "dist/bin/bxagents.cjs")

export const temporaryFolder = () => {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "bxagents-test-")))
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 }))
  return folder
}

const { FORCE_COLOR: _force, NO_COLOR: _none, ...inherited } = process.env
const environment = Object.fromEntries(Object.entries(inherited).filter(([name]) => !name.startsWith("BXAGENTS_")))

export const configOf = (object, preamble = "") => ({
  "bxagents.config.ts": `import { builtin, defineConfig, defineStep } from "bxagents"\n${preamble}\nexport default defineConfig(${object})\n`
})

export class Project {
  root = path.join(temporaryFolder(), "project")

  constructor(files = {}) {
    this.write({ "package.json": '{ "name": "sample", "type": "module" }', ...files })
    this.link("node_modules/bxagents", checkout)
    for (const name of ["effect", "@effect", ".bin"])
      this.link(`node_modules/${name}`, path.join(checkout, "node_modules", name))
  }

  at = (file) => path.join(this.root, file)
  has = (file) => fs.existsSync(this.at(file))
  read = (file) => fs.readFileSync(this.at(file), "utf8")
  remove = (file) => fs.rmSync(this.at(file), { recursive: true })

  write(files) {
    for (const [file, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(this.at(file)), { recursive: true })
      fs.writeFileSync(this.at(file), content)
    }
    return this
  }

  link(file, target) {
    fs.mkdirSync(path.dirname(this.at(file)), { recursive: true })
    fs.symlinkSync(target, this.at(file))
    return this
  }

  exec(program, args, { env = {}, input = "" } = {}) {
    return spawnSync(program, args, {
      cwd: this.root,
      env: { ...environment, ...env },
      input,
      encoding: "utf8",
      timeout: 50_000
    })
  }

  run = (args, env) => this.exec(process.execPath, [bin, ...args], { env })
  json = (args = ["build"], env) => JSON.parse(this.run([...args, "--json"], env).stdout)

  /** Runs in a pseudo-terminal of 80 columns, and gives all that was sent to it. */
  inTerminal(args, env = {}) {
    const command = `stty cols 80 rows 24; "${process.execPath}" "${bin}" ${args.join(" ")}`
    return this.exec("script", ["-qec", command, "/dev/null"], { env: { TERM: "xterm", ...env } }).stdout.replaceAll(
      "\r\n",
      "\n"
    )
  }

  start(args, env = {}) {
    const child = spawn(process.execPath, [bin, ...args], { cwd: this.root, env: { ...environment, ...env } })
    const exit = new Promise((resolve) => child.on("close", (code, signal) => resolve(code ?? signal)))
    const running = { child, stdout: "", stderr: "", exit }
    child.stdout.on("data", (chunk) => (running.stdout += chunk))
    child.stderr.on("data", (chunk) => (running.stderr += chunk))
    onTestFinished(() => void child.kill("SIGKILL"))
    return running
  }
}

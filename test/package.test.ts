import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import * as path from "node:path"
import { expect, it } from "vitest"
import { sourceDigest } from "../build/sourceDigest.ts"
import { version } from "../src/version.ts"
import { checkout, temporaryFolder } from "./support/Cli.ts"

it("the version in the code is the package's", () => {
  expect(version).toBe(JSON.parse(fs.readFileSync(`${checkout}/package.json`, "utf8")).version)
})

it("the built package stands for its code by a digest of the source, templates included", async () => {
  const copy = temporaryFolder()
  fs.cpSync(`${checkout}/src`, copy, { recursive: true })
  expect((await import(`${checkout}/dist/lib/version.js`)).codeId).toBe(sourceDigest(copy))
  fs.appendFileSync(`${copy}/coldbox/templates/Main.bx`, "\n")
  expect(sourceDigest(copy)).not.toBe(sourceDigest(`${checkout}/src`))
})

it("the command line ships the notices of the packages in it", () => {
  const notices = fs.readFileSync(`${checkout}/dist/bin/THIRD-PARTY-NOTICES.txt`, "utf8")
  for (const name of ["effect", "yaml", "fflate", "ignore"])
    expect(notices).toMatch(new RegExp(`^${name} \\d.*\\n\\n[^-]*Copyright`, "m"))
})

it("targets use the public API alone", () => {
  const texts = fs
    .readdirSync(`${checkout}/src/targets`)
    .map((file) => fs.readFileSync(`${checkout}/src/targets/${file}`, "utf8"))
  expect(new Set(texts.join().match(/"\.\.\/[^"]+"/g))).toEqual(new Set(['"../index.ts"']))
})

it("imports point one way", () => {
  const order = [
    "cli",
    "node",
    "memory",
    "targets",
    "index.ts",
    "project",
    "skills",
    "coldbox",
    "engine",
    "destination",
    "files",
    "disk",
    "report",
    "version.ts"
  ]
  const rank = (file) => order.indexOf(file.split("/")[0])
  const upward = fs
    .readdirSync(`${checkout}/src`, { recursive: true })
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) =>
      [...fs.readFileSync(`${checkout}/src/${file}`, "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
        .filter(([, imported]) => rank(path.posix.join(file, "..", imported)) < rank(file))
        .map(([, imported]) => `${file} imports ${imported}`)
    )
  expect(upward).toEqual([])
})

it(
  "the tarball, installed in an empty folder, builds a project with a config and a target",
  { timeout: 300_000 },
  () => {
    const [folder, copy] = [temporaryFolder(), temporaryFolder()]
    const run = (program, ...args) => execFileSync(program, args, { cwd: folder, encoding: "utf8", stdio: "pipe" })
    // Packing the checkout itself would rebuild dist/ under the other tests.
    const manifest = JSON.parse(fs.readFileSync(`${checkout}/package.json`, "utf8"))
    for (const name of manifest.files) fs.cpSync(`${checkout}/${name}`, `${copy}/${name}`, { recursive: true })
    fs.writeFileSync(`${copy}/package.json`, JSON.stringify({ ...manifest, scripts: {} }))
    fs.writeFileSync(`${folder}/package.json`, "{}")
    run("npm", "pack", copy)
    run("npm", "install", "--prefer-offline", "--no-audit", "--no-fund", `./bxagents-${version}.tgz`)

    run("node_modules/.bin/bxagents", "init")
    fs.copyFileSync(`${checkout}/fixtures/recipes/policy.config.ts`, `${folder}/bxagents.config.ts`)
    fs.writeFileSync(`${folder}/skills/hello/SKILL.md`, "---\ndescription: Greets.\nmetadata: { owner: me }\n---\n")
    run("node_modules/.bin/bxagents", "build")
    expect(fs.readFileSync(`${folder}/.build/app/SKILLS.md`, "utf8")).toBe("- **hello**: Greets.\n")

    fs.writeFileSync(
      `${folder}/bxagents.config.ts`,
      'import { archives } from "bxagents/targets"\nexport default { steps: [archives()] }'
    )
    run("node_modules/.bin/bxagents", "build")
    expect(fs.readdirSync(`${folder}/.build/archives`)).toEqual(["hello.zip"])

    const entries =
      'await Promise.all(["bxagents", "bxagents/node", "bxagents/memory", "bxagents/targets"].map((name) => import(name)))'
    expect(run("node", "--input-type=module", "-e", `console.log(String((${entries}).length))`)).toBe("4\n")
  }
)

/** Gives a read the name that it has in any checkout of one project, and a name its present digest. */
import * as path from "node:path"
import * as Digest from "../../disk/Digest.ts"
import { contains } from "../../disk/paths.ts"
import { assumedReader } from "../../disk/Watcher.ts"
import { absent, assumed, type Surroundings } from "../../engine/Reads.ts"
import { isInstalled, slashed } from "../paths.ts"
import type { PathKind } from "./Listener.ts"
import * as Observe from "./observe.ts"
import * as Packages from "./packages.ts"

export interface Naming {
  /** `undefined` for a read that does not count. */
  readonly nameOf: (kind: PathKind, file: string) => string | undefined
  readonly observe: (name: string) => Digest.Digest
  readonly listingDigest: (folder: string, names: ReadonlyArray<string> | undefined) => Digest.Digest
  readonly isNative: (name: string) => boolean
  /** The names of what every process is assumed to read. */
  readonly always: () => ReadonlyArray<string>
}

export const variableDigest = (name: string, value: string | undefined): Digest.Digest =>
  value === undefined ? absent : Digest.ofJson([name, value])

/** A path that does not exist yet is judged by the folder that it would be in. */
const realOrAbove = (file: string): string =>
  Observe.realPathOf(file) ??
  (path.dirname(file) === file ? file : path.join(realOrAbove(path.dirname(file)), path.basename(file)))

export const make = ({ known, ownFolders, root, searchPath, watcher, workspace }: Surroundings): Naming => {
  const label = (file: string) => slashed(path.relative(root, file))
  const isOwn = (file: string) =>
    ownFolders.some((own) => contains(own, slashed(file))) || /[/\\]\.git([/\\]|$)/.test(file)
  const isInWorkspace = (file: string) => contains(workspace, slashed(file))
  const digestOfFile = (file: string) => Observe.remembered(known, label(file), file, Observe.digestOfFile)
  const manifest = (folder: string): Packages.Manifest => {
    const file = path.join(folder, "package.json")
    const json = Observe.remembered(known, `\0${label(file)}`, file, () => JSON.stringify(Packages.manifestIn(file)))
    return json === absent ? Packages.manifestIn(file) : JSON.parse(json)
  }

  const digestOfFolder = (folder: string): Digest.Digest => {
    // A package may be linked to the project itself, whose files count in other ways.
    if (contains(slashed(folder), root)) return absent
    const counts = (name: string) => name !== "node_modules" && !isOwn(path.join(folder, name))
    watcher.folder(`${assumedReader} packages`, slashed(folder), counts)
    const entries = Observe.entriesIn(folder).filter(({ name }) => counts(name))
    return Digest.ofJson(
      entries
        .map(
          (entry) =>
            `${entry.name} ${(entry.isDirectory() ? digestOfFolder : digestOfFile)(path.join(folder, entry.name))}`
        )
        .toSorted()
    )
  }
  const packageAt = Packages.describing({ manifest, digestOfFolder })

  const listingDigest: Naming["listingDigest"] = (folder, names) =>
    names === undefined ? absent : Digest.ofJson(names.filter((name) => !isOwn(path.join(folder, name))).toSorted())

  const programDigest = (name: string): Digest.Digest => {
    const endings = process.platform === "win32" ? ["", ".exe", ".cmd", ".bat"] : [""]
    for (const place of searchPath.flatMap((folder) =>
      endings.map((ending) => path.resolve(root, folder, name + ending))
    )) {
      const stats = Observe.statOf(place)
      if (stats?.isFile() !== true || (process.platform !== "win32" && (stats.mode & 0o111) === 0)) continue
      const real = Observe.realPathOf(place) ?? place
      const owner = Packages.packageAround(real)
      if (owner !== undefined) return Digest.of(packageAt(owner).digest + digestOfFile(real))
      // The scripts that pnpm puts into .bin hold the checkout's own path.
      return isInstalled(real) ? Digest.of((Observe.textOf(real) ?? "").replaceAll(workspace, "")) : digestOfFile(real)
    }
    return absent
  }
  const envFiles = () =>
    (Observe.listing(root) ?? []).filter((name) => name.startsWith(".env") && !name.endsWith("/")).toSorted()

  return {
    listingDigest,
    nameOf: (kind, file) => {
      const owner = Packages.packageAround(file)
      if (owner !== undefined) return isOwn(owner) ? undefined : `package ${label(owner)}`
      if (isInstalled(file.slice(isInWorkspace(file) ? workspace.length : 0)) || isOwn(file)) return undefined
      const real = realOrAbove(file)
      if (isOwn(real)) return undefined
      const place = isInWorkspace(file) ? file : isInWorkspace(real) || kind === "module" ? real : undefined
      return place && `${kind} ${label(place)}`
    },
    observe: (name) => {
      const isAssumed = name.startsWith(assumed)
      const [, kind, subject = ""] = /^(\w+) (.*)$/s.exec(isAssumed ? name.slice(assumed.length) : name) ?? []
      if (kind === "variable") return variableDigest(subject, process.env[subject])
      if (kind === "prefix")
        return Digest.ofJson(
          Object.keys(process.env)
            .filter((other) => other.startsWith(subject))
            .toSorted()
        )
      if (kind === "runtime") return `${process.versions.node.split(".")[0]} ${process.platform} ${process.arch}`
      if (kind === "program") return programDigest(subject)
      if (kind === "set") {
        watcher.folder(`${assumedReader} env`, root, (entry) => entry.startsWith(".env"))
        return Digest.ofJson(envFiles())
      }
      const file = path.resolve(root, subject)
      if (kind === "package") return packageAt(file).digest
      watcher.path(slashed(file), isAssumed ? assumedReader : undefined)
      if (kind !== "listing") return kind === "probe" ? Observe.probe(file) : digestOfFile(file)
      watcher.folder("listings", slashed(realOrAbove(file)), (entry) => !isOwn(path.join(file, entry)))
      return listingDigest(file, Observe.listing(file))
    },
    isNative: (name) =>
      name.startsWith("package ") && packageAt(path.resolve(root, name.slice("package ".length))).isNative,
    always: () => {
      const { dependencies, devDependencies } = manifest(root)
      const packages = [...dependencies, ...devDependencies].map(
        (name) => Packages.packageFolderFor(name, root) ?? path.join(root, "node_modules", name)
      )
      return [
        "runtime Node",
        "set of .env files",
        ...["package.json", ...envFiles()].map((file) => `file ${file}`),
        ...packages.map((folder) => `package ${label(folder)}`)
      ]
    }
  }
}

/** What stands for a package's code: the versions that are really installed, or for a linked package its files. */
import * as path from "node:path"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import * as Digest from "../../disk/Digest.ts"
import { absent } from "../../engine/Reads.ts"
import { isInstalled, upFrom } from "../paths.ts"
import { realPathOf, statOf, textOf } from "./observe.ts"

export interface Manifest {
  readonly id: string
  /** Those that it loads. Optional ones differ between systems, and go by its own version. */
  readonly dependencies: ReadonlyArray<string>
  readonly devDependencies: ReadonlyArray<string>
  /** Whether it has a native addon or brings programs for each system, which read files unseen. */
  readonly isNative: boolean
}

export const manifestIn = (file: string): Manifest => {
  const json: unknown = Result.getOrUndefined(Result.try(() => JSON.parse((textOf(file) ?? "").replace(/^\uFEFF/, ""))))
  const fields = Predicate.isObject(json) ? json : {}
  const names = (key: string) => (Predicate.isObject(fields[key]) ? Object.keys(fields[key]) : [])
  return {
    id: `${String(fields["name"])}@${String(fields["version"])}`,
    dependencies: [...names("dependencies"), ...names("peerDependencies")],
    devDependencies: [...names("devDependencies"), ...names("optionalDependencies")],
    isNative:
      ["napi", "gypfile", "binary"].some((key) => key in fields) ||
      names("optionalDependencies").some((name) => /linux|win32/.test(name))
  }
}

/** The package that `specifier` names; none for a path. */
export const packageNameIn = (specifier: string): string | undefined =>
  /^[.#/\\]|:/.test(specifier) ? undefined : specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/")

export const placesOf = (name: string, from: string): Array<string> =>
  upFrom(from).map((above) => path.join(above, "node_modules", name))

/** Where Node finds that package from the folder `from`, with any link left as it is. */
export const packageFolderFor = (specifier: string, from: string): string | undefined => {
  const name = packageNameIn(specifier)
  return name && placesOf(name, from).find((place) => statOf(place) !== undefined)
}

/** The package that a path within some `node_modules` belongs to. */
export const packageAround = (file: string): string | undefined =>
  /^.*[/\\]node_modules[/\\](?:@[^/\\]+[/\\])?[^.@/\\][^/\\]*/s.exec(file)?.[0]

/** These are the running tool and its library. Their version says all, even where they are linked. */
const countsAlone = (id: string) => /^(bxagents|effect|@effect\/[^@]+)@/.test(id)

export interface Package {
  readonly digest: Digest.Digest
  readonly isNative: boolean
}

export interface Lookups {
  readonly manifest: (folder: string) => Manifest
  readonly digestOfFolder: (folder: string) => Digest.Digest
}

/** Node keeps a package's code once it is loaded. If it has changed under this process, no new process may give the same digest. */
const firstSeen = new Map<string, string>()

/** Gives a function that looks at each package once. */
export const describing = ({ digestOfFolder, manifest }: Lookups): ((folder: string) => Package) => {
  const nodes = new Map<
    string,
    { readonly id: string; readonly isNative: boolean; readonly dependencies: ReadonlyArray<string> }
  >()
  const places = new Map<string, string | undefined>()
  const realAt = (place: string) => (places.has(place) ? places : places.set(place, realPathOf(place))).get(place)
  const find = (name: string, from: string) => {
    for (const place of placesOf(name, from)) if (realAt(place) !== undefined) return [realAt(place)!]
    return []
  }
  const nodeAt = (real: string) => {
    if (nodes.has(real)) return nodes.get(real)!
    const { dependencies, id, isNative } = manifest(real)
    firstSeen.getOrInsert(real, id)
    const node = countsAlone(id)
      ? { id, isNative: false, dependencies: [] }
      : {
          id: isInstalled(real) ? [...new Set([firstSeen.get(real), id])].join() : digestOfFolder(real),
          isNative,
          dependencies: dependencies.flatMap((name) => find(name, real))
        }
    return nodes.set(real, node).get(real)!
  }
  return (folder) => {
    const real = realAt(folder)
    if (real === undefined) return { digest: absent, isNative: false }
    const all = new Set([real])
    for (const one of all) for (const dependency of nodeAt(one).dependencies) all.add(dependency)
    const found = [...all].map(nodeAt)
    return {
      digest: Digest.ofJson([...new Set(found.map(({ id }) => id))].toSorted()),
      isNative: found.some(({ isNative }) => isNative)
    }
  }
}

/** The files whose coming or changing could make an import mean something else. */
import * as path from "node:path"
import { upFrom } from "../paths.ts"
import { textOf } from "../record/observe.ts"
import { packageNameIn, placesOf } from "../record/packages.ts"

export const extensions: Array<string> = [".ts", ".tsx", ".mts", ".js", ".jsx", ".mjs", ".cjs", ".json"]

export const isPath = (specifier: string): boolean => specifier.startsWith(".") || path.isAbsolute(specifier)

const around = (file: string): Array<string> => {
  const stems = /\.([cm]?tsx?|json)$/.test(file) ? [] : [file.replace(/\.[cm]?jsx?$/, ""), path.join(file, "index")]
  return [file, ...stems.flatMap((stem) => extensions.map((extension) => stem + extension))]
}

/** A tsconfig, with those that it extends or refers to. Any path in it that leads to a JSON file counts as one. */
const withRelatives = (file: string, found: Set<string>): void => {
  if (found.size === found.add(file).size) return
  for (const [, named] of (textOf(file) ?? "").matchAll(/"(\.\.?\/[^"*]*)"/g))
    withRelatives(path.resolve(path.dirname(file), named!.replace(/(\.json)?$/, ".json")), found)
}

export const tsconfigsFor = (file: string): Set<string> => {
  const found = new Set<string>()
  for (const folder of upFrom(path.dirname(file))) withRelatives(path.join(folder, "tsconfig.json"), found)
  return found
}

/** Where `paths` and `baseUrl` could lead. A tsconfig may have comments, and naming a place too many does no harm. */
const aliased = (specifier: string, importer: string): Array<string> => {
  const texts = [...tsconfigsFor(importer)].flatMap((file) =>
    textOf(file) === undefined ? [] : [{ folder: path.dirname(file), text: textOf(file)! }]
  )
  const baseUrls = texts.flatMap(({ folder, text }) =>
    [...text.matchAll(/"baseUrl"\s*:\s*"([^"]*)"/g)].map(([, base]) => path.resolve(folder, base!))
  )
  const targets = texts.flatMap(({ text }) =>
    [...text.matchAll(/"([^"*]*)(\*?)([^"*]*)"\s*:\s*\[([^\]]*)\]/g)].flatMap(([, start, star, end, list]) => {
      if (star === "" ? specifier !== start : !specifier.startsWith(start!) || !specifier.endsWith(end!)) return []
      const middle = specifier.slice(start!.length, specifier.length - end!.length)
      return [...list!.matchAll(/"([^"]*)"/g)].map(([, target]) =>
        target!.replace("${configDir}", ".").replace("*", () => middle)
      )
    })
  )
  const bases = [...baseUrls, ...texts.map(({ folder }) => folder)]
  return [
    ...baseUrls.map((base) => path.resolve(base, specifier)),
    ...bases.flatMap((base) => targets.map((target) => path.resolve(base, target)))
  ]
}

export const candidates = (specifier: string, importer: string): Array<string> => {
  const folder = path.dirname(importer)
  if (isPath(specifier)) return around(path.resolve(folder, specifier))
  const name = packageNameIn(specifier)
  return [
    ...(name === undefined ? [] : placesOf(name, folder)).map((place) => path.join(place, "package.json")),
    ...aliased(specifier, importer).flatMap(around)
  ]
}

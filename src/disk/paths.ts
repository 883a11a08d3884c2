/** Inside bxagents every path, absolute or relative, has `/` between its parts. The empty path is a tree's own top. */

export const join = (folder: string, name: string): string => {
  if (folder === "" || name === "") return folder + name
  return folder.endsWith("/") ? folder + name : `${folder}/${name}`
}

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")))

export const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1)

export const partsOf = (path: string): Array<string> => path.match(/[^/]+/g) ?? []

/** On any system, so that a config that is accepted on one is accepted on all. */
export const isAbsolute = (path: string): boolean => /^([/\\]|[A-Za-z]:)/.test(path)

/** Without the `/` that marks a folder. */
export const bare = (path: string): string => path.replace(/\/+$/, "")

/** `folder`, then each folder above it. */
export const ancestry = (folder: string, above: (folder: string) => string): Array<string> =>
  above(folder) === folder ? [folder] : [folder, ...ancestry(above(folder), above)]

/** Whether `path` is `folder` or lies below it. */
export const contains = (folder: string, path: string): boolean => {
  const end = folder.endsWith("/") ? folder.length - 1 : folder.length
  return folder === "" || ((path.length === end || path[end] === "/") && path.startsWith(folder.slice(0, end)))
}

export const overlap = (one: string, other: string): boolean => contains(one, other) || contains(other, one)

/** Equal for names that differ only in letter case or Unicode form. */
export const fold = (name: string): string =>
  /^[ -~]*$/.test(name) ? name.toLowerCase() : name.normalize("NFD").toUpperCase().toLowerCase().normalize("NFC")

/** The groups of two or more items whose names fold to the same. */
export const namesakes = <A>(items: Iterable<A>, name: (item: A) => string): Array<[A, ...Array<A>]> =>
  [...Map.groupBy(items, (item) => fold(name(item))).values()].filter(
    (group): group is [A, ...Array<A>] => group.length > 1
  )

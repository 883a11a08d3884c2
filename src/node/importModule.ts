/** A module of its own, because the command line's chunks run from V8's code cache, where `import()` does not work. */
export const importModule = <A>(specifier: string, options?: ImportCallOptions): Promise<A> =>
  options === undefined ? import(/* @vite-ignore */ specifier) : import(/* @vite-ignore */ specifier, options)

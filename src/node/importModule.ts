/** A module of its own, because the command line's chunks run from V8's code cache, where `import()` does not work. */
export const importModule = <A>(specifier: string): Promise<A> => import(/* @vite-ignore */ specifier)

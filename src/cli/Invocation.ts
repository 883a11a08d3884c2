/** What all commands share: the config that the flags point to, and how a report reaches the user. */
import * as Effect from "effect/Effect"
import * as Platform from "../disk/Platform.ts"
import { folderOf, type LoadedConfig, loadConfig } from "../node/config/loadConfig.ts"
import type { DiskServices } from "../node/diskLayer.ts"
import { origin } from "../project/Config.ts"
import type { BuildReport } from "../report/BuildReport.ts"
import { type BuildFailed, type Failure, reportOf } from "../report/Failure.ts"
import { type Flags, Unsuccessful } from "./Handler.ts"
import { diagnosticsOf } from "./render/Diagnostic.ts"
import { toJson } from "./render/json.ts"
import { findProject } from "./findProject.ts"
import * as Screen from "./Screen.ts"

export type Format = "text" | "github" | "sarif"

export interface Invocation {
  readonly screen: Screen.Screen
  readonly load: Effect.Effect<LoadedConfig, BuildFailed>
  /** Loads the config for `run`, and gives a report whether either of them fails or not. */
  readonly report: <R>(
    run: (config: LoadedConfig) => Effect.Effect<BuildReport, Failure, R>
  ) => Effect.Effect<BuildReport, never, R>
  /** Prints the report's problems for a CI system, and `lines` for whoever reads its log. */
  readonly showAs: (
    format: Exclude<Format, "text">,
    report: BuildReport,
    lines: ReadonlyArray<string>
  ) => Effect.Effect<void, never, DiskServices>
  /** Prints the report as JSON, or else its problems and then `lines`. Up to `mostAlike` warnings of a tag are shown. */
  readonly show: (
    report: BuildReport,
    lines: () => ReadonlyArray<string>,
    mostAlike?: number
  ) => Effect.Effect<void, never, DiskServices>
  /** Shows the report, with `lines` only if it is ok, and gives its verdict. */
  readonly conclude: (
    report: BuildReport,
    lines: () => ReadonlyArray<string>
  ) => Effect.Effect<void, Unsuccessful, DiskServices>
}

export const verdict = ({ ok }: BuildReport): Effect.Effect<void, Unsuccessful> =>
  ok ? Effect.void : Effect.fail(new Unsuccessful({ fault: "project" }))

/** `isData` says that a program will read standard output, even without `--json`. */
export const make = Effect.fnUntraced(function* (flags: Flags, isData = false): Effect.fn.Return<Invocation> {
  const screen = yield* Screen.open(flags.json || isData)
  const given = flags.root ?? (flags.config === undefined ? findProject(".") : undefined)
  let loaded: LoadedConfig = {}
  const load = Effect.suspend(() => {
    loaded = {}
    return Effect.map(loadConfig(given, { file: flags.config }), (config) => (loaded = config))
  })

  const inspect = Effect.fnUntraced(function* (report: BuildReport) {
    const root = typeof loaded.root === "string" ? loaded.root : folderOf(given, flags.config)
    // A root that cannot be resolved is the very error to show.
    const platform = yield* Effect.orDie(Effect.catch(Platform.make(root), () => Platform.make("/")))
    const diagnostics = diagnosticsOf(report, (thrown) => {
      const place = loaded[origin]?.locate(thrown)
      return place?.file === undefined ? undefined : { ...place, file: platform.label(place.file) }
    })
    return { platform, diagnostics }
  })

  const show: Invocation["show"] = Effect.fnUntraced(function* (report, lines, mostAlike = 5) {
    if (flags.json) return screen.result.print(toJson(report))
    if (report.errors.length + report.warnings.length > 0) {
      const { renderProblems } = yield* Effect.promise(() => import("./render/problems.ts"))
      const { diagnostics, platform } = yield* inspect(report)
      screen.problems.print(
        yield* renderProblems(platform, diagnostics, {
          paint: screen.problems.paint,
          columns: screen.columns(),
          mostAlike
        })
      )
    }
    const text = lines().join("\n")
    if (text !== "") screen.result.print(text)
  })
  return {
    screen,
    load,
    report: (run) => Effect.catch(Effect.flatMap(load, run), (failure) => Effect.succeed(reportOf(failure))),
    showAs: Effect.fnUntraced(function* (format, report, lines) {
      const { placed, toAnnotations, toSarif } = yield* Effect.promise(() => import("./render/ci.ts"))
      const { diagnostics, platform } = yield* inspect(report)
      const all = yield* placed(platform, diagnostics, loaded[origin]?.file)
      for (const line of format === "sarif" ? [toSarif(all)] : toAnnotations(all)) screen.printAsIs(line)
      lines.forEach(screen.log.print)
    }),
    show,
    conclude: (report, lines) => Effect.andThen(show(report, report.ok ? lines : () => []), verdict(report))
  }
})

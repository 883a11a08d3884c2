/** Where everything goes in the outDir, and what may not share a place. */
import { paths } from "../coldbox/templates.ts"
import { bare, contains, fold, join } from "../disk/paths.ts"
import { type Mount, placed } from "../disk/Stage.ts"
import * as Tree from "../disk/Tree.ts"
import * as TreeDiff from "../disk/TreeDiff.ts"
import { ownerOf, type Vertex } from "../graph/Plan.ts"
import { OutputConflict } from "../report/Errors.ts"
import type { Shadowed } from "../skills/discover.ts"
import type { Source, Sources } from "./Sources.ts"

export const appFolder: string = "app"
export const skillsFolder: string = "app/skills"
const toolsFolder = "app/tools"

export const catalogPath: string = join(appFolder, paths.catalog)

export const isInApp = (output: string): boolean => contains(appFolder, fold(output))

/** Someone's share of the outDir, as a tree from the outDir. */
export interface Claim {
  readonly owner: string
  readonly tree: Tree.Folder
}

const placeholder: Tree.Other = { kind: "other" }

const claim = (owner: string, places: ReadonlyArray<string>): Claim => ({
  owner,
  tree: Tree.of(places.map((path) => [path, placeholder]))
})

export const claimOf = (mount: Mount): Claim => ({ owner: mount.owner, tree: placed(mount) })

/** The project's own handler takes the place of the generated one. */
export const generatedPaths = (app: Source | undefined): Array<string> =>
  Object.values(paths).filter(
    (path) => path !== paths.handler || app?.tree === undefined || Tree.at(app.tree, path)?.kind !== "file"
  )

export const generatedClaim = (app: Source | undefined): Claim =>
  claim(
    "the generated app",
    generatedPaths(app).map((path) => join(appFolder, path))
  )

const mount = ({ label, path, tree }: Source, at: string, hidden: ReadonlyArray<string> = []): Array<Mount> =>
  tree === undefined ? [] : [{ owner: label, from: path, at, tree: Tree.without(tree, hidden) }]

export const mountsOf = ({ app, skills, tools }: Sources, shadowed: ReadonlyArray<Shadowed>): Array<Mount> => [
  ...skills.flatMap((source, index) =>
    mount(
      source,
      skillsFolder,
      shadowed.filter(({ dir }) => dir === index).map(({ path }) => path)
    )
  ),
  ...mount(tools, toolsFolder),
  ...mount(app, appFolder)
]

const collide = (first: Claim, second: Claim): Array<OutputConflict> =>
  TreeDiff.collisions(first.tree, second.tree).map(
    (output) => new OutputConflict({ output, owners: [first.owner, second.owner] })
  )

/** Nothing else may write to the copies of the skills and tools, even in a project that has none. */
const reserved = (app: Source | undefined): Array<Claim> => [
  generatedClaim(app),
  claim("the copy of the skills", [skillsFolder]),
  claim("the copy of the tools", [toolsFolder])
]

/** Where a claim collides with what every app has. */
export const conflictsWithGenerated = (other: Claim, app?: Source): Array<OutputConflict> =>
  reserved(app).flatMap((own) => collide(own, other))

/** Where a claim collides with the project's `app/`. */
export const conflictsWithApp = (other: Claim, app: Source): Array<OutputConflict> =>
  mount(app, appFolder).flatMap((own) => collide(claimOf(own), other))

export const conflictsOfApp = (app: Source): Array<OutputConflict> =>
  mount(app, appFolder).flatMap((own) => conflictsWithGenerated(claimOf(own), app))

/** What a step's declaration tells of its claim. Its folders count as empty until it has run. */
export const declaredClaim = (step: Vertex): Claim => ({
  owner: ownerOf(step),
  tree: TreeDiff.unionAll(
    step.outputs.map((output) => Tree.put(Tree.empty, bare(output), output.endsWith("/") ? Tree.empty : placeholder))
  )
})

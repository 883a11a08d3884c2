import * as NodeFileSystem from "@effect/platform-node/NodeFileSystem"
import * as NodePath from "@effect/platform-node/NodePath"
import type * as FileSystem from "effect/FileSystem"
import * as Layer from "effect/Layer"
import type * as Path from "effect/Path"
import { Tuning } from "../disk/Platform.ts"

export type DiskServices = FileSystem.FileSystem | Path.Path

/** All that a build without users' steps needs, with direct disk calls and a lock that holds across processes. */
export const diskLayer: Layer.Layer<DiskServices> = Tuning.layer.pipe(
  Layer.provideMerge(NodeFileSystem.layer),
  Layer.provideMerge(NodePath.layer)
)

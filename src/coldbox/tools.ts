/** What bx-ai's scan of `tools/` cannot cope with. */
import { join, nameOf, namesakes } from "../disk/paths.ts"
import * as Tree from "../files/Tree.ts"
import { DuplicateToolName, InvalidToolPath } from "../report/Errors.ts"

const extension = /\.bx$/i

export const toolErrors = (label: string, tree: Tree.Folder): Array<DuplicateToolName | InvalidToolPath> => {
  const tools = Tree.files(tree)
    .filter(([path]) => extension.test(path))
    .map(([path]) => ({ file: join(label, path), stem: path.replace(extension, "") }))
  return [
    ...tools.filter(({ stem }) => stem.includes(".")).map(({ file }) => new InvalidToolPath({ file })),
    ...namesakes(tools, ({ stem }) => nameOf(stem)).map(
      (group) => new DuplicateToolName({ name: nameOf(group[0].stem), files: group.map(({ file }) => file) })
    )
  ]
}

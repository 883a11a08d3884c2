export { type LoadedConfig, loadConfig, type LoadOptions } from "./config/loadConfig.ts"
export { layer } from "./layer.ts"
export { watch } from "./watch.ts"

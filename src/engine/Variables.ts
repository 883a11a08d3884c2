/** Which environment variables a step sees, and which of their values are secrets. */

export type Environment = Readonly<Record<string, string | undefined>>

/** What programs need in order to start and to find their toolchain. No step is keyed on these unless it declares them. */
const baseNames = [
  "PATH HOME USER LOGNAME SHELL TMPDIR TEMP TMP LANG LC_ALL LC_CTYPE TZ NO_COLOR FORCE_COLOR CI SSH_AUTH_SOCK",
  "NODE_OPTIONS NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR",
  "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy",
  "JAVA_HOME BOXLANG_HOME ANDROID_HOME GOPATH GOROOT CARGO_HOME RUSTUP_HOME DOTNET_ROOT GEM_HOME GEM_PATH",
  "VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYTHONHOME NVM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR",
  "LD_LIBRARY_PATH DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR",
  "XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_RUNTIME_DIR",
  "SystemRoot SystemDrive windir ComSpec PATHEXT USERPROFILE APPDATA LOCALAPPDATA ProgramData ProgramFiles"
].flatMap((line) => line.split(" "))

/** Windows ignores the case of variables' names. */
const spelling = (name: string) => (process.platform === "win32" ? name.toUpperCase() : name)

const base = new Set(baseNames.map(spelling))

export const isBase = (name: string): boolean => base.has(spelling(name))

/** `patterns` are names, or prefixes that end in `*`. */
export const matches = (patterns: ReadonlyArray<string>, name: string): boolean =>
  patterns.some((pattern) =>
    pattern.endsWith("*")
      ? spelling(name).startsWith(spelling(pattern.slice(0, -1)))
      : spelling(pattern) === spelling(name)
  )

/** Each name that is spelt out, set or not, and each variable with one of the prefixes. */
export const pick = (environment: Environment, patterns: ReadonlyArray<string>): Environment => {
  if (patterns.length === 0) return {}
  const prefixes = patterns.filter((pattern) => pattern.endsWith("*"))
  const found =
    prefixes.length === 0
      ? []
      : Object.keys(environment).filter((name) => matches(prefixes, name) && environment[name] !== undefined)
  return Object.fromEntries(
    [...patterns.filter((pattern) => !pattern.endsWith("*")), ...found.toSorted()].map((name) => [
      name,
      environment[name]
    ])
  )
}

export const pickBase = (environment: Environment): Environment => pick(environment, [...base])

export const hasSecretName = (name: string): boolean => /KEY|TOKEN|SECRET|PASS|AUTH|CREDENTIAL/i.test(name)

/** Masking a short value, such as `production`, would garble the output. */
export const isSecret = (name: string, value: string): boolean =>
  !isBase(name) && value.length >= (hasSecretName(name) ? 6 : 16)

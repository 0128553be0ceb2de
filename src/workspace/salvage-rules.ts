import { posix } from "node:path";

/** A larger file that nobody chose to commit is likely data or a build product. */
export const LARGEST_SALVAGED_BYTES = 10 * 1024 * 1024;

const ALWAYS_GENERATED = new Set([
  ...["node_modules", "bower_components", ".pnpm-store", ".venv", "venv", "site-packages", "__pycache__", ".tox"],
  ...[".pytest_cache", ".mypy_cache", ".ruff_cache", ".gradle", ".next", ".nuxt", ".svelte-kit", ".turbo", ".cache"],
  ...[".parcel-cache", ".nyc_output", ".terraform", ".wrangler", ".dart_tool", "playwright-report", "test-results"],
]);
/** Below a folder of sources, these are ordinary names. */
const USUALLY_GENERATED = new Set(["dist", "build", "_build", "out", "target", "obj", "coverage", "htmlcov", "vendor"]);
const SOURCES = new Set(["src", "lib", "app", "internal", "cmd"]);

const SECRET_FILE =
  /^(\.env([.-].*)?|.*\.env|\.envrc|\.dev\.vars|\.npmrc|\.pypirc|\.netrc|\.pgpass|\.git-credentials|\.?credentials(\.json|\.toml)?|secrets?\.(json|ya?ml|toml)|id_(rsa|dsa|ecdsa|ed25519)|.*\.(pem|key|p12|pfx|jks|keystore|ppk|tfstate|tfvars))$/i;
const SECRET_FOLDER = /(^|\/)\.(ssh|aws|gnupg)\//;
const TEMPLATE = /\.(example|sample|template|dist)$/i;
const LITTER = /^(\.DS_Store|nohup\.out|core\.\d+|.*\.(log|pyc|o|class|orig|rej|swp|tmp|pid|tsbuildinfo))$/;

/** The dependency or build folder that a path lies in or is, or null. */
export function generatedFolder(path: string): string | null {
  const names = path.split("/");
  const at = names.findIndex((name, index) => {
    if (ALWAYS_GENERATED.has(name) || name.endsWith(".egg-info")) return true;
    const isFolder = index < names.length - 1;
    return isFolder && USUALLY_GENERATED.has(name) && !names.slice(0, index).some((above) => SOURCES.has(above));
  });
  return at < 0 ? null : names.slice(0, at + 1).join("/");
}

/** Why a new file of this name is not committed unasked, or null if it may be. */
export function reasonFromName(path: string): string | null {
  const name = posix.basename(path);
  if (SECRET_FOLDER.test(path) || (SECRET_FILE.test(name) && !TEMPLATE.test(name))) return "it may hold secrets";
  // Node reads such a name with a replacement character, and so cannot hand it back to git.
  if (path.includes("\ufffd")) return "its name is not valid UTF-8";
  return LITTER.test(name) ? "it is a log or a temporary file" : null;
}

// What ralph looks for inside a file before it is committed or pushed: conflict markers, LFS pointers and secret values.

// A line of ======= alone is not counted: it also underlines a Markdown heading.
const CONFLICT_MARKER = /^(?:<{7}|>{7})(?: .*)?$/gm;

export function listConflictMarkers(text: string): string[] {
  return text.slice(0, 8000).includes("\0") ? [] : (text.match(CONFLICT_MARKER) ?? []);
}

export function isLfsPointer(text: string): boolean {
  return /^version https:\/\/git-lfs\S+\noid sha256:\w+\nsize \d+\n$/.test(text);
}

/** The items of `now` that `before` does not account for, counting repeats. */
export function addedItems(now: string[], before: string[]): string[] {
  const known = new Map<string, number>();
  for (const item of before) known.set(item, (known.get(item) ?? 0) + 1);
  return now.filter((item) => {
    const left = known.get(item) ?? 0;
    known.set(item, left - 1);
    return left <= 0;
  });
}

const SECRET_NAME = /secret|token|passw|passphrase|(?<![a-z])pass(?![a-z])|pwd|credential|auth(?!or)|key|dsn|salt/i;
/** Names of what goes with a secret, and is none. */
const COMPANION_NAME = /[_.-](id|name|type|header|email|host|user(name)?|file|path|dir|prefix|ttl)$/i;
const ASSIGNMENT = /([\w.-]{1,80})["']?[ \t]*[=:][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"',;]+))/g;

/** The values in a .env, .npmrc, .netrc, JSON, TOML or YAML file that look like secrets and not like settings. */
export function parseSecretValues(file: string, notSecret: readonly string[] = []): string[] {
  const isExempt = (line: string): boolean =>
    notSecret.some((name) => line.split(/[=:]/, 1)[0]?.match(/\w+/g)?.includes(name));
  const text = file
    .split("\n")
    .filter((line) => !/^\s*#[^=]*$/.test(line) && !isExempt(line))
    .join("\n");
  const assigned = [...text.matchAll(ASSIGNMENT)].flatMap(([, name = "", ...forms]) => {
    const value = forms.find((form) => form !== undefined) ?? "";
    if (COMPANION_NAME.test(name)) return [];
    const lastSegment = value.slice(value.lastIndexOf("/") + 1);
    if (/webhook/i.test(name) && /^[\w-]{20,}$/.test(lastSegment)) return [lastSegment];
    return (SECRET_NAME.test(name) ? !isOrdinary(value) : looksRandom(value)) ? [value] : [];
  });
  const passwords = [...text.matchAll(/:\/\/[^\s/:@]*:([^\s/@]+)@|\bpassword[ \t]+([^\s=:]\S*)|<password>([^<]+)</g)]
    .map(([, inUrl, inNetrc, inXml]) => inUrl ?? inNetrc ?? inXml ?? "")
    .filter((value) => !isOrdinary(value));
  return [...new Set([...assigned, ...passwords, ...(looksRandom(text.trim()) ? [text.trim()] : [])])];
}

/** A word, number, path, address or reference to a variable. Taken for a secret, it would block honest commits. */
function isOrdinary(value: string): boolean {
  if (value.length < 8 || /^(\$\{|\$[A-Z_]+$|[.~]{0,2}\/[\w./-]*$|\w+:\/\/)/.test(value)) return true;
  if (/^([\w.+-]+@[\w-]+\.[a-z.]+|[\w.-]+:\d{2,5}|([\w-]+\/)+[\w-]+\.[a-z]{2,4})$/.test(value)) return true;
  if (/^(test|dev|dummy|fake|example|changeme|password|secret|client|access|x-)[a-z_-]*\d{0,4}$/i.test(value))
    return true;
  return value.length < 16 && /^([A-Za-z][a-z]*([-_ .][a-z]+)*|[A-Z_]+|[\d.]+)$/.test(value);
}

function looksRandom(value: string): boolean {
  const longestRun = value.match(/[A-Za-z0-9]{20,}/)?.[0] ?? "";
  return /^[\w+=-][\w+/=.-]{23,}$/.test(value) && /\d/.test(longestRun) && /[A-Za-z]/.test(longestRun);
}

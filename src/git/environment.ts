import { type Environment, pickVariables } from "../system/program.ts";
import type { Identity } from "./installation.ts";

/** Each names a file or folder of certificates. */
export const CERTIFICATE_VARIABLES: readonly string[] = [
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "GIT_SSL_CAINFO",
  "GIT_SSL_CAPATH",
  "CURL_CA_BUNDLE",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "CARGO_HTTP_CAINFO",
  "NIX_SSL_CERT_FILE",
];

/** What every git command of ralph's own runs with, whatever the repository's config says. */
export const QUIET_SETTINGS: Readonly<Record<string, string>> = {
  "core.hooksPath": "/dev/null",
  "core.fsmonitor": "false",
  "core.quotePath": "false",
  "commit.gpgSign": "false",
  "credential.helper": "",
  "gc.auto": "0",
  "maintenance.auto": "false",
};

/** For `git init`. GitHub's repositories use SHA-1, and a repository in git's own default format may not fetch from them. */
export const OBJECT_FORMAT = "--object-format=sha1";

/** An environment in which git reads none of the owner's config, asks nothing, and speaks English. */
export function isolatedEnvironment(env: Environment): Record<string, string> {
  return {
    ...pickVariables(env, ["PATH", "TMPDIR", "TZ"]),
    LC_ALL: "C",
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_TERMINAL_PROMPT: "0",
  };
}

/** Config as variables, which unlike `-c` do not show in the process list. */
export function configVariables(settings: Readonly<Record<string, string>>): Record<string, string> {
  const entries = Object.entries(settings);
  return Object.fromEntries([
    ["GIT_CONFIG_COUNT", String(entries.length)],
    ...entries.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]),
  ]);
}

export function identityVariables({ name, email }: Identity): Record<string, string> {
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

import { setTimeout as delay } from "node:timers/promises";
import { type Environment, PROXY_VARIABLES, pickVariables } from "../system/program.ts";
import { CERTIFICATE_VARIABLES, configVariables, QUIET_SETTINGS } from "./environment.ts";
import { GitError } from "./run-git.ts";

export interface Remote {
  url: string;
  auth: { kind: "token"; token: string } | { kind: "ssh" };
}

const RETRY_DELAYS_MS = [250, 1000];
const TRANSIENT =
  /returned error: (408|429|5\d\d)|HTTP (408|429|5\d\d)|internal server error|could not resolve|failed to connect|couldn't connect|connection (reset|refused|closed|timed out)|operation (timed out|too slow)|early EOF|empty reply|unexpected disconnect|transfer closed|(recv|send) failure|TLS connection was non-properly|network is unreachable/i;

/** The variables with which git reaches `remote` under the name `origin`. They alone hold the token. */
export function remoteVariables(remote: Remote, env: Environment): Record<string, string> {
  const network = pickVariables(env, [...PROXY_VARIABLES, ...CERTIFICATE_VARIABLES]);
  const settings = {
    ...QUIET_SETTINGS,
    "remote.origin.url": remote.url,
    "remote.origin.fetch": "+refs/heads/*:refs/remotes/origin/*",
    // The reflog remembers where the base was before a force-push.
    "core.logAllRefUpdates": "true",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "120",
  };
  if (remote.auth.kind === "token") {
    const header = `Authorization: Basic ${basicCredentials(remote.auth.token)}`;
    return { ...network, ...configVariables({ ...settings, "http.extraHeader": header }) };
  }
  return {
    ...network,
    ...pickVariables(env, ["HOME", "SSH_AUTH_SOCK"]),
    ...configVariables(settings),
    GIT_SSH_COMMAND: env.GIT_SSH_COMMAND || "ssh -o BatchMode=yes -o ConnectTimeout=30 -o ServerAliveInterval=30",
    SSH_ASKPASS_REQUIRE: "never",
  };
}

/** Makes a call that is safe to repeat, again after a passing network failure. Its errors are free of the token. */
export async function callRemote<T>(
  remote: Remote,
  signal: AbortSignal | undefined,
  call: () => Promise<T>,
): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      const wait = RETRY_DELAYS_MS[failures];
      if (wait === undefined || !isTransient(error.stderr)) throw explained(error, remote);
      // An abort ends the wait early, and the next call reports it.
      await delay(wait, undefined, { signal }).catch(() => undefined);
    }
  }
}

export function isTransient(stderr: string): boolean {
  return TRANSIENT.test(stderr);
}

/** Whether the remote turned the credential down. With prompts off, git reports a 401 as a failed prompt. */
export function isAccessDenied(stderr: string): boolean {
  return /could not read (Username|Password)|Authentication failed|returned error: 40[13]|Permission (to \S+ )?denied (to|\()|marked as read only/i.test(
    stderr,
  );
}

/** A server's own words may quote what it was sent. */
export function withoutToken(text: string, { auth }: Remote): string {
  if (auth.kind !== "token" || !auth.token) return text;
  return text.replaceAll(basicCredentials(auth.token), "[redacted]").replaceAll(auth.token, "[redacted]");
}

function explained(error: GitError, remote: Remote): GitError {
  const credential = remote.auth.kind === "token" ? "token" : "ssh key";
  const lead = isAccessDenied(error.stderr) ? `The remote did not accept the ${credential}. ` : "";
  return new GitError(withoutToken(lead + error.message, remote), error.kind, withoutToken(error.stderr, remote));
}

function basicCredentials(token: string): string {
  return Buffer.from(`x-access-token:${token}`).toString("base64");
}

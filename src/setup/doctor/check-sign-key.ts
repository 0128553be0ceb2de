import { existsSync } from "node:fs";
import { type Environment, findProgram, pickVariables } from "../../system/program.ts";
import { runProgram } from "../../system/run-program.ts";
import { oneLine, quoteForShell } from "../../text/plain-text.ts";
import { type Check, fail, ok } from "../check.ts";

const NAME = "Signing key";
const MAKE_ONE = `Make a key for ralph alone with \`ssh-keygen -t ed25519 -N "" -f ~/.ssh/ralph\`, name that file in github.sign_key, and add ~/.ssh/ralph.pub to your GitHub account as a signing key.`;

/** Signs a few bytes as git would at night: with no terminal, and with no ssh agent. */
export async function checkSignKey(key: string, env: Environment, signal: AbortSignal): Promise<Check> {
  const command = findProgram("ssh-keygen", env.PATH);
  if (!command) return fail(NAME, "ssh-keygen is not on PATH.", "Install OpenSSH's client, such as openssh-client.");
  if (!existsSync(key)) return fail(NAME, `${key} does not exist.`, MAKE_ONE);
  const variables = { ...pickVariables(env, ["PATH"]), LC_ALL: "C", SSH_ASKPASS_REQUIRE: "never" };
  const program = { command, args: ["-Y", "sign", "-n", "git", "-f", key], cwd: "/", env: variables };
  const { code, stderr, description } = await runProgram(program, { input: "", timeoutMs: 30_000, signal });
  if (code === 0) return ok(NAME, `${key} signs with no passphrase`);
  if (/UNPROTECTED PRIVATE KEY/.test(stderr))
    return fail(NAME, `other users can read ${key}, so ssh refuses it.`, `Run: chmod 600 ${quoteForShell(key)}`);
  if (/passphrase/.test(stderr)) return fail(NAME, `${key} needs a passphrase, which nobody types at night.`, MAKE_ONE);
  return fail(NAME, `${key} cannot sign: ssh-keygen ${oneLine(description)}`, MAKE_ONE);
}

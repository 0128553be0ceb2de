import { userInfo } from "node:os";
import { type Environment, findProgram, pickVariables } from "../../system/program.ts";
import { runProgram } from "../../system/run-program.ts";
import { UserError } from "../../system/user-error.ts";
import { oneLine } from "../../text/plain-text.ts";
import { type Check, ok, warn } from "../check.ts";
import { parseEnvironmentFile } from "./parse-service.ts";

/** Longer than a service may take to stop. */
const TIMEOUT_MS = 90_000;
const WITHOUT_SYSTEMD = "Without systemd, keep this running instead: ralph daemon";

/** Runs `systemctl --user`, and returns what it printed. */
export type Systemctl = (...args: string[]) => Promise<string>;

interface UnitState {
  enabled: boolean;
  active: boolean;
  failed: boolean;
}

export function systemctlFor(env: Environment, signal: AbortSignal): Systemctl {
  return async (...args) => {
    const program = findProgram("systemctl", env.PATH);
    if (!program) throw new UserError("There is no systemctl on PATH.", { hint: WITHOUT_SYSTEMD, exitCode: 1 });
    const { output, problem } = await call(program, ["--user", ...args], env, signal);
    if (problem === null) return output;
    const hint = /connect to.* bus/i.test(problem)
      ? `Log in as this user directly, not through su or sudo. ${WITHOUT_SYSTEMD}`
      : "For the cause, run: journalctl --user -e";
    throw new UserError(`systemctl --user ${args.join(" ")} failed: ${problem}`, { hint, exitCode: 1 });
  };
}

/** The variables that the user's manager gives every service. */
export async function readManagerEnvironment(systemctl: Systemctl): Promise<Environment> {
  // A value with a space in it is printed as $'…'.
  return parseEnvironmentFile((await systemctl("show-environment")).replace(/^(\w+=)\$'/gm, "$1'"));
}

export async function readUnitState(systemctl: Systemctl, unit: string): Promise<UnitState> {
  const state = parseEnvironmentFile(await systemctl("show", "--property=ActiveState,UnitFileState", unit));
  return {
    enabled: state.UnitFileState === "enabled",
    active: state.ActiveState === "active",
    failed: state.ActiveState === "failed",
  };
}

export async function checkLingering(env: Environment, signal: AbortSignal): Promise<Check> {
  const program = findProgram("loginctl", env.PATH);
  const args = ["show-user", String(userInfo().uid), "--property=Linger", "--value"];
  const answer = program ? await call(program, args, env, signal) : null;
  if (answer?.output.trim() === "yes") return ok("Lingering", "on, so ralph also runs while you are logged out");
  const state = answer?.problem === null ? "off, so" : "could not be read. Without it,";
  return warn(
    "Lingering",
    `${state} ralph stops when you log out, and waits for your login after a reboot.`,
    "Run: loginctl enable-linger",
  );
}

async function call(
  program: string,
  args: string[],
  env: Environment,
  signal: AbortSignal,
): Promise<{ output: string; problem: string | null }> {
  const command = { command: program, args, cwd: "/", env: pickVariables(env) };
  const { code, stdout, stderr, description } = await runProgram(command, { timeoutMs: TIMEOUT_MS, signal });
  return { output: stdout, problem: code === 0 ? null : oneLine(stderr || `it ${description}`) };
}

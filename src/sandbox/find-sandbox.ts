import { type Environment, findProgram, pickVariables } from "../system/program.ts";
import { runProgram } from "../system/run-program.ts";
import { UserError } from "../system/user-error.ts";
import { probeSandbox } from "./confine.ts";

export type SandboxKind = "bubblewrap" | "docker";

/** For Docker, `args` come before Claude Code's own. */
export type FoundSandbox = { kind: "bubblewrap" } | { kind: "docker"; command: string; args: string[] };

type SandboxSearch = FoundSandbox | { kind: "unavailable"; reason: string };

/** The wanted sandbox, or with none named, bubblewrap and then Docker's. */
export async function findSandbox(wanted: SandboxKind | null, env: Environment): Promise<SandboxSearch> {
  const reasons: string[] = [];
  for (const kind of wanted ? [wanted] : ["bubblewrap", "docker"]) {
    const found = await (kind === "docker" ? findDocker(env) : findBubblewrap(env));
    if (found.kind !== "unavailable") return found;
    reasons.push(found.reason);
  }
  return { kind: "unavailable", reason: reasons.join(" ") };
}

async function findBubblewrap(env: Environment): Promise<SandboxSearch> {
  try {
    await probeSandbox({ mode: "required", network: "open" }, env);
    return { kind: "bubblewrap" };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { kind: "unavailable", reason: error.message.replace(/\.?$/, ".") };
  }
}

async function findDocker(host: Environment): Promise<SandboxSearch> {
  const sbx = findProgram("sbx", host.PATH);
  if (sbx) return { kind: "docker", command: sbx, args: ["run", "claude", "--"] };
  const command = findProgram("docker", host.PATH);
  if (command) {
    const program = { command, args: ["sandbox", "version"], cwd: "/", env: pickVariables(host) };
    const { code } = await runProgram(program, { timeoutMs: 30_000 });
    if (code === 0) return { kind: "docker", command, args: ["sandbox", "run", "--credentials", "host", "claude"] };
  }
  return { kind: "unavailable", reason: "Docker's sandbox needs `sbx` or `docker sandbox`, and neither works here." };
}

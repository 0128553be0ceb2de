import { LineSplitter } from "../system/lines.ts";
import { startProgram } from "../system/run-program.ts";
import { type Secrets, withholdSecrets } from "../system/secrets.ts";
import { tail, terminalText } from "../text/plain-text.ts";
import type { Launcher } from "./launcher.ts";

interface Verification {
  passed: boolean;
  /** The end of what it printed, without secrets or terminal escapes. */
  output: string;
}

const TAIL_CHARS = 6000;

export async function runVerify(
  command: string,
  launcher: Launcher,
  { timeoutMs, secrets, signal }: { timeoutMs: number; secrets: Secrets; signal: AbortSignal },
): Promise<Verification> {
  let printed = "";
  const lines = new LineSplitter((line) => {
    printed = `${printed}${secrets.redact(line)}\n`.slice(-2 * TAIL_CHARS);
  });
  // One pipe keeps the two streams in order.
  const { kind, code, description } = await launcher.step(async ({ shell }) => {
    const program = await shell(`exec 2>&1\n${command}`);
    return startProgram(program, { timeoutMs, signal, onStdout: (chunk) => lines.push(chunk) }).ended;
  });
  lines.flush();
  const passed = code === 0 && !signal.aborted;
  const ending = passed ? "" : `The command ${kind === "timeout" ? "ran out of time." : description}`;
  return { passed, output: tail(withholdSecrets(terminalText(printed + ending), secrets), TAIL_CHARS) };
}

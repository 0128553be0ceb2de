import { startChild } from "../agent/claude/child.ts";
import { withholdSecrets } from "../system/secret-text.ts";
import type { Secrets } from "../system/secrets.ts";
import { tail, terminalText } from "../text/plain-text.ts";
import type { Launcher } from "./launcher.ts";

export interface Verification {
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
  // One pipe keeps the two streams in order.
  const child = startChild(launcher.shell(`exec 2>&1\n${command}`), {
    onLine(line) {
      printed = `${printed}${secrets.redact(line)}\n`.slice(-2 * TAIL_CHARS);
    },
  });
  let late = false;
  const stop = (): void => child.end(0, 2000);
  const timer = setTimeout(() => {
    late = true;
    stop();
  }, timeoutMs);
  signal.addEventListener("abort", stop);
  child.closeInput();
  const { code, description } = await child.exited;
  clearTimeout(timer);
  signal.removeEventListener("abort", stop);
  const passed = code === 0 && !late && !signal.aborted;
  const ending = passed ? "" : `The command ${late ? "ran out of time." : description}`;
  return { passed, output: tail(withholdSecrets(terminalText(printed + ending), secrets), TAIL_CHARS) };
}

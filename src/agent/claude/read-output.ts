import type { Program } from "../../system/program.ts";
import { type Exit, startChild } from "./child.ts";

const LONGEST_OUTPUT = 100_000;

/** Runs a short program that needs no input, and gives the start of what it printed. */
export async function readOutput(
  program: Program,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<Exit & { stdout: string }> {
  let stdout = "";
  const child = startChild(program, {
    onLine(line) {
      if (stdout.length < LONGEST_OUTPUT) stdout += `${line}\n`;
    },
  });
  const giveUp = (): void => child.end(0, 2000);
  const deadline = setTimeout(giveUp, signal?.aborted ? 0 : timeoutMs);
  signal?.addEventListener("abort", giveUp);
  child.closeInput();
  const exit = await child.exited;
  clearTimeout(deadline);
  signal?.removeEventListener("abort", giveUp);
  return { ...exit, stdout };
}

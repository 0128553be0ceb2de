import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A shell whose state folder is a small disk of its own. Each command's output ends in its exit code. */
export function shellOnSmallDisk({ env, state }) {
  const mounts = ["--dev-bind", "/", "/", "--size", String(8 * 1024 * 1024), "--tmpfs", state];
  const shell = spawn("bwrap", ["--unshare-user", "--die-with-parent", ...mounts, "sh"], { env });
  onTestFinished(() => void shell.kill("SIGKILL"));
  const lines = createInterface({ input: shell.stdout })[Symbol.asyncIterator]();
  return async (command: string) => {
    shell.stdin.write(`${command} </dev/null 2>&1; echo "exit $?"\n`);
    let output = "";
    while (!/^exit \d+$/m.test(output)) {
      const { done: isOver, value } = await lines.next();
      if (isOver) throw new Error(`The shell ended: ${await text(shell.stderr)}`);
      output += `${value}\n`;
    }
    return output;
  };
}

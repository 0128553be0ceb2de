// The resident's own process. It is bundled with ralph, and runs one command for each message.
import { subscribe } from "node:diagnostics_channel";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";
import { runCommandLine } from "../../../src/cli/run-command-line.ts";
import { secrets } from "../../../src/cli/terminal.ts";
import { Secrets } from "../../../src/system/secrets.ts";
import "../shift-clock.cjs";
import type { Order } from "./resident.ts";

let order: Order;

const sleep = timers.setTimeout;
timers.setTimeout = (ms = 0, ...rest) => sleep(order.hurries ? ms / 100 : ms, ...rest);
syncBuiltinESMExports();

subscribe("child_process", () => {
  if (order.killAtProgram !== undefined && order.killAtProgram-- === 0) process.kill(process.pid, "SIGKILL");
});

/** A command must not pass a test with a secret that an earlier command has learnt. */
function forgetSecrets(): void {
  const fresh = new Secrets();
  Object.assign(secrets, { add: fresh.add.bind(fresh), list: fresh.list.bind(fresh) });
}

process.on("message", async (next: Order) => {
  order = next;
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, order.env);
  process.chdir(order.cwd);

  forgetSecrets();
  await runCommandLine(order.args);
  for (const event of ["SIGINT", "SIGTERM", "SIGHUP", "beforeExit"]) process.removeAllListeners(event);
  for (const stream of [process.stdout, process.stderr]) stream.write(`\0exit ${process.exitCode}\0`);
});
process.on("disconnect", () => process.exit());

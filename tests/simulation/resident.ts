// A process that does one run for each message, so that only a kill costs a new start. It is bundled with ralph.
import { subscribe } from "node:diagnostics_channel";
import { setMaxListeners } from "node:events";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";
import { loadConfig } from "../../src/config/load-config.ts";
import { pathsFor } from "../../src/config/paths.ts";
import { renderRunJson } from "../../src/run/render-run.ts";
import { performRun } from "../../src/run/run.ts";
import { createLog } from "../../src/system/log.ts";
import { Secrets } from "../../src/system/secrets.ts";

// Back-offs and polls pass a hundred times as fast. Timeouts use other timers, and keep their length.
const sleep = timers.setTimeout;
timers.setTimeout = (ms = 0, ...rest) => sleep(ms / 100, ...rest);
syncBuiltinESMExports();

let programsLeft = Number.POSITIVE_INFINITY;
subscribe("child_process", () => {
  if (programsLeft-- === 0) process.kill(process.pid, "SIGKILL");
});

process.on("message", async ({ env, shift, killAtProgram }) => {
  programsLeft = killAtProgram ?? Number.POSITIVE_INFINITY;
  const secrets = new Secrets();
  const { signal } = new AbortController();
  setMaxListeners(0, signal);
  const write = (line: string) => process.send({ line });
  try {
    const result = await performRun(
      {
        ...{ env, secrets, signal, deadline: signal },
        config: loadConfig({ env, cwd: env.HOME }),
        paths: pathsFor(env),
        log: createLog({ write, readable: true, colour: false, level: "info", secrets }),
        now: () => Date.now() + shift,
      },
      { skipWaits: false },
    );
    process.send({ ending: { kind: "ended", failed: result.failed, ...renderRunJson(result) } });
  } catch (error) {
    process.send({ ending: { kind: "threw", error: String(error.stack) } });
  }
});
process.on("disconnect", () => process.exit());

import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test as base } from "vitest";
import { workReportSchema } from "../../src/agent/api/report.ts";
import { unattendedCommand } from "../../src/agent/claude/invocation.ts";
import { findLogin } from "../../src/agent/claude/login.ts";
import { loadPermissions } from "../../src/agent/claude/permissions.ts";
import { runSession } from "../../src/agent/claude/session.ts";
import { resolveConfig } from "../../src/config/config.ts";
import { pathsFor } from "../../src/config/paths.ts";
import { ROLES } from "../../src/job/briefing/roles.ts";
import { Secrets } from "../../src/system/secrets.ts";
import { REAL_CLAUDE, type ScriptedModel, startModel } from "../support/model/model.ts";

export const defaults = resolveConfig({}, { file: null, timezone: "UTC", expand: (path) => path });

/** A scratch home and checkout, with Claude Code pointed at the scripted model. */
function makeBench(root: string, model: ScriptedModel) {
  const [home, cwd, transcript] = ["home", "checkout", "logs/session.jsonl"].map((name) => join(root, name));
  for (const folder of [home, cwd]) mkdirSync(folder);
  const basics = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: home };
  const env = { ...basics, ...model.environment() };
  const paths = pathsFor(env);
  return {
    ...{ root, home, cwd, transcript, env, paths },
    envWithoutToken: { ...basics, ...model.environment({ token: false }) },
    file(path: string, contents: string | Buffer, mode = 0o644) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), contents, { mode });
      return join(root, path);
    },
    run({ claude = REAL_CLAUDE, agent: own = {}, variables = {}, extraArgs = [], ...request } = {}) {
      const agent = { ...defaults.agent, ...own };
      const setup = { claude, config: agent, env, login: findLogin(env, paths), permissions: loadPermissions(agent) };
      const command = unattendedCommand(setup, {
        abilities: ROLES.implement.abilities,
        reportSchema: workReportSchema,
        model: agent.model,
        budgetUsd: agent.budget_usd,
        effort: null,
        checkout: cwd,
        folders: { read: [], write: [] },
      });
      const [args, whole] = [[...command.args, ...extraArgs], { ...env, ...command.env, ...variables }];
      return runSession({
        program: { command: claude, args, cwd, env: whole },
        prompt: "Do the work.",
        transcript,
        secrets: new Secrets(),
        timeoutMs: 100_000,
        signal: new AbortController().signal,
        allowApiKey: false,
        ...request,
      });
    },
  };
}

export const test = base.extend<{ model: ScriptedModel; bench: ReturnType<typeof makeBench> }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  model: async ({}, use) => {
    const model = await startModel();
    await use(model);
    await model.close();
  },
  bench: async ({ model }, use) => {
    const root = realpathSync(mkdtempSync(join(tmpdir(), "ralph-bench-")));
    await use(makeBench(root, model));
    rmSync(root, { recursive: true, force: true });
  },
});

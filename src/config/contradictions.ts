import { DEFAULT_LABELS } from "./config.ts";
import { foreignHost, sameName } from "./repo-name.ts";
import type { ConfigFile } from "./schema.ts";

/** Printed as `subject` in FILE:LINE `problem`, where the line is that of `path`. */
export interface Mistake {
  path: readonly PropertyKey[];
  subject: string;
  problem: string;
  hint: string;
}

/** What is wrong between settings that are each valid alone. `written` is the config before its values were read. */
export function findContradiction(config: ConfigFile, written: ConfigFile): Mistake | undefined {
  return [
    ...hostMistakes(written, config.github?.api_url),
    ...repoMistakes(config),
    ...tokenMistakes(config),
    ...agentMistakes(config),
    ...labelMistakes(config),
  ][0];
}

function* hostMistakes({ repos = [] }: ConfigFile, apiUrl: string | undefined): Generator<Mistake> {
  for (const [index, { name }] of repos.entries()) {
    const host = foreignHost(name, apiUrl);
    if (!host) continue;
    yield {
      path: ["repos", index, "name"],
      subject: `repos[${index}] is on ${host}`,
      problem: ", but github.api_url is that of github.com",
      hint: `For GitHub Enterprise, write: github: { api_url: https://${host} }`,
    };
  }
}

/** Otherwise the token would be printed, as the name of a file that does not exist. */
function* tokenMistakes({ github, repos = [] }: ConfigFile): Generator<Mistake> {
  const holders = [
    { path: ["github"], file: github?.token_file },
    ...repos.map((repo, index) => ({ path: ["repos", index], file: repo.token_file })),
  ];
  for (const { path, file } of holders) {
    if (!/^(gh[pousr]|github_pat)_\w{20,}$/.test(file ?? "")) continue;
    yield {
      path: [...path, "token_file"],
      subject: "token_file is a token",
      problem: ", but must be the path of a file",
      hint: "Put the token in a file that only you can read, and write: token_file: ~/.config/ralph/token",
    };
  }
}

function* repoMistakes({ repos = [] }: ConfigFile): Generator<Mistake> {
  const seen = new Set<string>();
  for (const [index, repo] of repos.entries()) {
    if (seen.has(repo.name.toLowerCase())) {
      yield { path: ["repos", index], subject: `${repo.name} is listed again`, problem: "", hint: "Keep one entry." };
    }
    seen.add(repo.name.toLowerCase());
    for (const target of Object.keys(repo.copy ?? {})) {
      if (!/^[/~]|^\.?\/?$|(^|\/)(\.\.|\.git)(\/|$)/i.test(target)) continue;
      yield {
        path: ["repos", index, "copy", target],
        subject: `copy puts a file at ${JSON.stringify(target)}`,
        problem: ", which is not a path inside the checkout",
        hint: "The place in the checkout comes first. For example, write: copy: { .env.test: ~/secrets/site.env }",
      };
    }
  }
}

function* agentMistakes(config: ConfigFile): Generator<Mistake> {
  const agents = [
    { path: ["agent"], agent: config.agent },
    ...(config.repos ?? []).map((repo, index) => ({ path: ["repos", index, "agent"], agent: repo.agent })),
  ];
  for (const { path, agent } of agents) {
    if (agent?.billing === "api" && config.usage?.night_usd === undefined) {
      yield {
        path: [...path, "billing"],
        subject: "agent.billing is api",
        problem: ", but nothing limits what a night may cost",
        hint: "For $20 a night, write: usage: { night_usd: 20 }",
      };
    }
    for (const name of Object.keys(agent?.env ?? {})) {
      if (!/^(GH|GITHUB)_(ENTERPRISE_)?TOKEN$/.test(name)) continue;
      yield {
        path: [...path, "env", name],
        subject: `agent.env sets ${name}`,
        problem: ", but the agent must never hold a GitHub token",
        hint: "Remove it. For private packages, name the token under the repo's setup_env.",
      };
    }
  }
}

function* labelMistakes(config: ConfigFile): Generator<Mistake> {
  const { priority: _, ...labels } = config.labels ?? {};
  const all = { ...DEFAULT_LABELS, ...labels };
  for (const [role, name] of Object.entries(labels)) {
    const twin = Object.entries(all).find(([other, otherName]) => other !== role && sameName(name, otherName));
    if (!twin) continue;
    yield {
      path: ["labels", role],
      subject: `labels.${role} is ${JSON.stringify(name)}`,
      problem: `, and so is labels.${twin[0]}`,
      hint: "Give each label a name of its own.",
    };
  }
}

import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseDuration } from "../../src/config/duration.ts";
import { person } from "./github/person.ts";
import { startStandIn } from "./github/standin.ts";
import { FAKE_CLAUDE, startModel } from "./model/model.ts";
import { commit, report, type Turn } from "./model/turns.ts";
import { ralphCommand } from "./ralph-command.ts";

/** The repo that every story starts with. It is private, and in ralph's config. */
export const APP = "acme/app";
const HOUR = 3_600_000;

export type Scene = Awaited<ReturnType<typeof startScene>>;

/** GitHub's stand-in, the scripted model and ralph, on a Tuesday at 20:00 UTC. `claude` is the program to run. */
export async function startScene(claude: string, { files = undefined } = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "ralph-story-")));
  const home = join(dir, "home");
  mkdirSync(home);
  const clock = storyClock(() => github.requests.filter(({ write }) => write).length);
  const github = await startStandIn({ dir: join(dir, "github"), now: clock.now });
  const model = await startModel();
  Object.assign(model.usage, { weekResetsAt: clock.now() + 96 * HOUR, fiveHourResetsAt: clock.now() + 3 * HOUR });
  const ralph = ralphCommand({
    ...{ home, clock },
    config: { repos: [{ name: APP }], github: { api_url: github.apiUrl, write_gap: 0 } },
    variables: { ...model.environment(), GH_TOKEN: "token-owner" },
  });
  useClaude({ ralph, model }, claude);
  const owner = ownerOf(github);
  await owner.createsRepo(APP, { private: true, files });
  return {
    ...{ dir, home, clock, github, model, ralph, owner },
    agent: agentOf(model),
    stranger: person(github, "stranger"),
    /** Throws if ralph asked for something that the stand-ins do not know, or started a session with no script. */
    async close(): Promise<void> {
      await ralph.close();
      await github.close();
      await model.close().finally(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
      if (github.problems.length > 0) throw new Error(`The stand-in had problems: ${JSON.stringify(github.problems)}`);
    },
  };
}

/** Makes the program at `claude` the agent of the next runs. */
export function useClaude({ ralph, model }, claude: string): void {
  ralph.configure({ agent: { command: claude } });
  // The fake agent uses no TLS, and with this set every Node process first loads all root certificates.
  if (claude === FAKE_CLAUDE) delete ralph.env.NODE_EXTRA_CA_CERTS;
  else ralph.env.NODE_EXTRA_CA_CERTS = model.environment().NODE_EXTRA_CA_CERTS;
}

/** GitHub's times are whole seconds, so each write moves the clock on by one, to keep a quick story in order. */
function storyClock(countWrites: () => number) {
  const start = new Date();
  start.setUTCDate(start.getUTCDate() + ((8 - start.getUTCDay()) % 7) + 1);
  let shift = start.setUTCHours(20, 0, 0, 0) - Date.now();
  return {
    now: () => Date.now() + shift + 1000 * countWrites(),
    /** Such as "90m". */
    advance(duration: string): void {
      shift += parseDuration(duration);
    },
    set(time: number): void {
      shift = time - Date.now() - 1000 * countWrites();
    },
  };
}

function ownerOf(github) {
  const owner = person(github, "owner");
  const logIssue = async (repo = APP) =>
    (await owner.issues(repo)).findLast(({ body }) => body.includes('"key":"log"'));
  const digests = async (repo = APP) => {
    const log = await logIssue(repo);
    return log ? (await owner.commentsOn(log)).filter(({ body }) => body.startsWith("🤖")) : [];
  };
  return {
    ...owner,
    filesReadyIssue: (title: string, body = "", repo = APP) =>
      owner.filesIssue(repo, title, { body, labels: ["ready"] }),
    logIssue,
    digests,
    /** The text of the latest digest, or "". */
    digest: async (repo = APP) => (await digests(repo)).at(-1)?.body ?? "",
    lastCommentOn: async (ref) => (await owner.commentsOn(ref)).at(-1),
  };
}

/** Each call scripts one session. */
function agentOf(model) {
  return {
    does: (...turns: Turn[]) => model.queue(...turns),
    commits: (path: string, content?: string, fields = {}) => model.queue(commit(path, content), done(fields)),
    asks: (question: string, { recommending, after = [] }) =>
      model.queue(
        ...after,
        report({ outcome: "question", summary: "This needs a choice.", question, recommendation: recommending }),
      ),
    /** Answers every item of feedback with `text`, after the turns given. */
    replies: (text: string, ...turns: Turn[]) =>
      model.queue(...turns, ({ prompt }) => {
        const replies = [...prompt.matchAll(/^## Feedback `(.+?)`/gm)].map(([, id], index) => ({
          id,
          text: `${text} (${index + 1})`,
        }));
        return report({
          outcome: turns.length > 0 ? "done" : "no_change",
          summary: "Went through the feedback.",
          replies,
        });
      }),
    /** Finishes every session that has no script, with a file of its own. */
    finishesEverything: () => model.answer(() => [commit(`work-${model.sessions.length + 1}.txt`), done()]),
    sessions: () => model.sessions.length,
    lastPrompt: () => model.sessions.at(-1)?.prompt,
  };
}

export const done = (fields = {}) => report({ outcome: "done", summary: "Did what the issue asks.", ...fields });

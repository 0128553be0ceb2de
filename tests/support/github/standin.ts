import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { Gateway } from "./server.ts";
import { git } from "./world/bare-repo.ts";
import { requireCommit } from "./world/checks.ts";
import { addComment, addLabels, transferIssue } from "./world/issues.ts";
import { type NewWorkflowRun, recordWorkflowRun } from "./world/jobs.ts";
import type { Delay } from "./world/later.ts";
import type { Issue, Repo } from "./world/model.ts";
import { catchUp } from "./world/pulls.ts";
import { addWorkflow, finishRun, type Verdict, type WorkflowOptions } from "./world/workflow.ts";
import { pullsOf, World } from "./world/world.ts";

export type IssueRef = { repo: string; number: number };
export type StandIn = Awaited<ReturnType<typeof startStandIn>>;

/** Starts a GitHub on a free loopback port. `dir` gets the bare repositories, and is the caller's to remove. */
export async function startStandIn({ dir, now = Date.now }: { dir: string; now?: () => number }) {
  const world = new World(resolve(dir), now);
  const gateway = new Gateway(world);
  const running = new Set<Promise<void>>();
  const serve = () =>
    createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (message, response) => {
      const handling = gateway.handle(message, response).finally(() => running.delete(handling));
      running.add(handling);
    });
  const servers = [serve(), serve()] as const;
  [world.origin, world.storageOrigin] = await Promise.all([listen(servers[0]), listen(servers[1])]);

  return {
    apiUrl: world.origin,
    /** Every request so far, oldest first. */
    requests: gateway.requests,
    /** What was asked that is not implemented, and replies that GitHub's description rejects. Must stay empty. */
    problems: gateway.problems,
    /** Who moved which ref, and how. */
    refMoves: world.refMoves,
    uploads: world.uploads,
    switches: world.switches,
    world,
    intercept: gateway.faults.intercept.bind(gateway.faults),
    clearIntercepts: () => gateway.faults.clear(),
    /** The writes that were not a person's. */
    writes: () => gateway.requests.filter(({ write, byPerson }) => write && !byPerson),
    /** Waits for the requests in hand, such as the push of a client that was killed. Not for use in a callback. */
    settled: async () => void (await Promise.all(running)),
    ...directAccess(world),
    async close(): Promise<void> {
      gateway.closing.abort();
      await Promise.all(servers.map(shut));
    },
  };
}

/** What has no route. The state that `repo`, `issue` and `token` return is live: set a field to flip a switch. */
function directAccess(world: World) {
  const repo = (name: string): Repo => world.findRepo(name) ?? missing(name);
  const issue = (ref: IssueRef): Issue =>
    repo(ref.repo).issues.find(({ number }) => number === ref.number) ?? missing(`${ref.repo}#${ref.number}`);
  return {
    /** Switches: `ruleset`, `protections`, `draftsSupported`, `autoClose`, `hasPullRequests`, `actionsMayOpenPulls`. */
    repo,
    /** Switches: `locked`. */
    issue,
    /** The limits of `token-<login>`. Switches: `scopes`, `fineGrained`, `lacks`, `revoked`. */
    token: (login: string) => world.token(world.user(login)),
    /** Switches: `privateEmail`. */
    user: (login: string) => world.user(login),
    cloneUrl: (name: string) => `${world.repoUrl(repo(name))}.git`,
    /** For reading the bare repository. A ref moved this way goes unnoticed. */
    git: (name: string, ...args: string[]) => git(repo(name).dir, args).trimEnd(),
    recordWorkflowRun: (name: string, ref: string, run: NewWorkflowRun) =>
      recordWorkflowRun(world, repo(name), ref, run),
    /** CI that starts by itself from now on. */
    addWorkflow: (name: string, options: WorkflowOptions = {}) => addWorkflow(world, repo(name), options),
    /** Ends the jobs on a commit that have not ended, such as those of a re-run. */
    finishJobs(name: string, ref: string, verdict: Verdict): void {
      const sha = requireCommit(repo(name), ref);
      for (const run of repo(name).workflowRuns) if (run.sha === sha) finishRun(world, run, verdict);
    },
    /** Pull requests show each push only after the delay, or once the returned function has ended the lag. */
    lagHeads(name: string, delay?: Delay): () => void {
      repo(name).headLag = { delay };
      return () => {
        repo(name).headLag = null;
        for (const pull of pullsOf(repo(name))) catchUp(pull);
      };
    },
    /** An issue template labels in the name of the issue's author, whoever that is. */
    labelByTemplate: (ref: IssueRef, ...names: string[]) => addLabels(world, issue(ref), issue(ref).author, names),
    /** Listings go on showing the issue's present labels until the returned function is called. */
    freezeListing(ref: IssueRef): () => void {
      issue(ref).listedLabels = [...issue(ref).labels];
      return () => {
        issue(ref).listedLabels = null;
      };
    },
    /** The issue's timeline shows no new event until the returned function is called. */
    freezeTimeline(ref: IssueRef): () => void {
      issue(ref).shownTimeline = [...issue(ref).timeline];
      return () => {
        issue(ref).shownTimeline = null;
      };
    },
    fillWithComments(ref: IssueRef, login: string, count: number): void {
      for (let n = 1; n <= count; n++) addComment(world, issue(ref), world.user(login), `Comment ${n}`);
    },
    deleteUser(login: string): void {
      const user = world.user(login);
      user.deleted = true;
      for (const each of world.repos) each.roles.delete(user);
    },
    deleteIssue(ref: IssueRef): void {
      issue(ref).gone = { kind: "deleted" };
    },
    transferIssue: (ref: IssueRef, to: string): IssueRef => ({
      repo: to,
      number: transferIssue(world, issue(ref), repo(to)).number,
    }),
  };
}

function missing(what: string): never {
  throw new Error(`The stand-in has no ${what}`);
}

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function shut(server: Server): Promise<unknown> {
  return new Promise((done) => {
    server.close(done);
    server.closeAllConnections();
  });
}

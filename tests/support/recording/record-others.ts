// The small recordings: "daemon", "waits", "config" and "loop".
import { rmSync } from "node:fs";
import { person } from "../github/person.ts";
import { commit, hang, misbehave, say, write } from "../model/turns.ts";
import type { Scene } from "../scene.ts";
import { killWhen } from "./kills.ts";
import { enterCheckout, readJson, SHOP, waitForFirstPoll } from "./shared.ts";

/** A daemon that was killed in the middle of a session, on a collaborator's issue. The session before it crashed. */
export async function recordDaemon(scene: Scene) {
  const { owner, agent, ralph, github } = scene;
  ralph.configure({ repos: [SHOP] });
  await owner.createsRepo(SHOP, { private: true });
  await owner.addsCollaborator(SHOP, "colleague");
  await owner.filesReadyIssue("Add a search", "", SHOP);
  agent.does(commit("search.txt"), misbehave({ do: "crash", stderr: "Out of memory" }));
  const daemon = ralph.start("daemon");
  await waitForFirstPoll(ralph, daemon);

  const working = hang();
  agent.does(commit("work.txt"), write("uncommitted.txt", "Not committed yet.\n"), working);
  await person(github, "colleague").filesIssue(SHOP, "Add a cart", { labels: ["ready"] });
  await killWhen(scene, daemon, working.reached);
  return {};
}

/** A database that replaced a lost one, usage that could not be read, and a rate limit of 30 minutes. */
export async function recordWaits({ owner, agent, model, ralph, github }: Scene) {
  ralph.configure({ repos: [SHOP] });
  await owner.createsRepo(SHOP, { private: true });
  const asked = await owner.filesReadyIssue("Add an export", "", SHOP);
  agent.asks("CSV or JSON?", { recommending: "CSV" });
  await ralph.runs();

  ralph.losesDatabase();
  await owner.comments(asked, "yes");
  await owner.filesReadyIssue("Add a header", "", SHOP);
  model.usage.week = null;
  await ralph.failsToRun();
  model.usage.week = 20;
  github.intercept("query", { kind: "primary-limit", seconds: 1800 });
  await ralph.runs();
  return {};
}

/** The config and the token file that `ralph init` writes. */
export async function recordConfig({ owner, ralph, github }: Scene, phone: { url: string }) {
  rmSync(ralph.configFile);
  await owner.createsRepo(SHOP, { private: true, files: { gradlew: "#!/bin/sh\n" } });
  await ralph.exitsWith(0, "init", SHOP, "--yes", "--api-url", github.apiUrl, "--ntfy", `${phone.url}/topic`);
  return {};
}

/** The history of a loop that completed, and of one that was blocked. */
export async function recordLoop(scene: Scene) {
  const { agent, ralph } = scene;
  enterCheckout(scene);
  agent.does(write("cart.txt", "cart\n"), say("Wrote the cart."));
  agent.does(say("Nothing is left.\n<promise>COMPLETE</promise>"));
  await ralph.exitsWith(0, "loop", "Build the cart", "--verify", "test -e cart.txt", "--no-notify");
  agent.does(say("<promise>BLOCKED: The database is down</promise>"));
  await ralph.exitsWith(4, "loop", "Fill the database", "--no-notify");
  return { history: await readJson(ralph, "history") };
}

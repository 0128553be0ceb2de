// The recording "posts": a night that ran until the gate closed, with its pull requests, questions, digest and board.
import { commit, costing, report } from "../model/turns.ts";
import { done, type Scene } from "../scene.ts";
import { readJson, SHOP, VERIFY } from "./shared.ts";

export async function recordPosts({ owner, agent, model, ralph }: Scene) {
  // The sandbox is off, which makes the tests of this recording cheaper.
  ralph.configure({ repos: [{ name: SHOP, verify: VERIFY }], sandbox: { mode: "off" } });
  await owner.createsRepo(SHOP, { private: true });
  const file = (title: string, body = "") => owner.filesReadyIssue(title, body, SHOP);
  const work = (path: string) => costing({ output: 40_000 }, commit(path));

  await file("Add a cart");
  agent.does(work("cart.txt"), done({ summary: "Added the cart.", unchecked: ["The look on a phone"] }));
  await file("Add a search");
  agent.does(work("bug.txt"), done({ summary: "Added the search." }));
  agent.asks("May the bug stay?", { recommending: "Remove it" });
  await file("Add a theme");
  agent.does(work("theme.txt"), done({ summary: "Added the theme." }));
  await file("Add a paid plan");
  agent.asks("Bill monthly or yearly?", { recommending: "Monthly", after: [work("plan.txt")] });
  await file("Add an export");
  agent.asks("CSV or JSON?", { recommending: "CSV" });
  const dropped = await file("Add a mascot");
  agent.asks("Cat or dog?", { recommending: "Cat" });
  await ralph.runs();

  const [cart, , theme] = await owner.pulls(SHOP);
  await owner.unlabels(dropped, "needs-decision");
  await owner.reviews(cart, { comments: [{ path: "cart.txt", line: 1, body: "Show the total." }] });
  agent.replies("It shows the total", work("total.txt"));
  await owner.comments(theme, "Make it prettier.");
  agent.does(report({ outcome: "question", summary: "", question: "Red or blue?", recommendation: "Red" }));
  await ralph.runs();

  const log = await owner.logIssue(SHOP);
  await file("Add a footer");
  await file("Add a header");
  await file("Add coupons", "Depends on #4");
  await owner.labels(log, "paused");
  await ralph.runs();
  await owner.unlabels(log, "paused");
  const useAllowance = () => Object.assign(model.usage, { week: 30 });
  agent.does(useAllowance, commit("footer.test.js", 'test.skip("shows", () => {});\n'), done());
  await ralph.runs();
  return { review: await readJson(ralph, "review"), stats: await readJson(ralph, "stats") };
}

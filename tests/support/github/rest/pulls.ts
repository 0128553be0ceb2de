import { can, requireAuthorOr, requirePermission } from "../world/access.ts";
import type { Review } from "../world/model.ts";
import { createPull, pullFiles, readMergeable, retarget, setState } from "../world/pulls.ts";
import { mergePull } from "../world/refs.ts";
import { Refusal } from "../world/refusal.ts";
import { createReview, deleteDraft, type InlineComment, reviewsFor, submitReview } from "../world/reviews.ts";
import { pullsOf, sameName } from "../world/world.ts";
import { type Call, created, ok, route } from "./call.ts";
import { byStateAndOrder, editText } from "./issues.ts";

function reviewOf(call: Call): Review {
  return call.pick(reviewsFor(call.viewer?.user, call.pull), "review_id");
}

export const pullRoutes = [
  route("POST /repos/{owner}/{repo}/pulls", ({ world, repo, caller, user, body, show }) => {
    requirePermission(caller, "pull_requests=write");
    const wanted = { ...body, title: body.title ?? "", body: body.body ?? "", draft: body.draft ?? false };
    return created(show.pull(createPull(world, repo, user, wanted)));
  }),
  // A `head` without its owner is ignored, so every pull request is listed.
  route("GET /repos/{owner}/{repo}/pulls", (call) => {
    const [owner = "", branch] = call.query("head")?.split(":") ?? [];
    const base = call.query("base");
    const pulls = pullsOf(call.repo)
      .filter(({ pull }) => !branch || (pull.headRef === branch && sameName(pull.headRepo.owner.login, owner)))
      .filter(({ pull }) => !base || pull.baseRef === base);
    return call.page(byStateAndOrder(call, pulls), call.show.listedPull);
  }),
  route("GET /repos/{owner}/{repo}/pulls/{pull_number}", ({ world, pull, show }) =>
    ok(show.pull(pull, readMergeable(world, pull))),
  ),
  route("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", (call) => {
    const { world, repo, pull, user, body } = call;
    requireAuthorOr("triage", repo, user, pull.author);
    editText(call, body);
    if (body.base) retarget(pull, user, body.base);
    if (body.state) setState(world, pull, user, body.state);
    return ok(call.show.pull(pull));
  }),
  route("GET /repos/{owner}/{repo}/pulls/{pull_number}/files", (call) =>
    call.page(pullFiles(call.pull), (file) => call.show.file(call.pull, file)),
  ),
  route("PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge", ({ world, pull, caller, body }) => {
    const wording = { title: body.commit_title, message: body.commit_message };
    const sha = mergePull(world, pull, caller, { method: body.merge_method, expectedHead: body.sha, ...wording });
    return ok({ sha, merged: true, message: "Pull Request successfully merged" });
  }),

  route("POST /repos/{owner}/{repo}/pulls/{pull_number}/requested_reviewers", (call) => {
    const { world, repo, pull, caller, body, show } = call;
    requirePermission(caller, "pull_requests=write");
    const users = (body.reviewers ?? []).map((login) => world.user(login));
    if (users.includes(pull.author)) throw new Refusal(422, "Review cannot be requested from pull request author.");
    if (users.some((user) => !can(repo, user, "triage")))
      throw new Refusal(422, "Reviews may only be requested from collaborators.");
    pull.pull.requestedReviewers = [...new Set([...pull.pull.requestedReviewers, ...users])];
    return created(show.listedPull(pull));
  }),
  route("GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews", (call) =>
    call.page(reviewsFor(call.viewer?.user, call.pull), call.show.review),
  ),
  route("POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews", ({ world, pull, user, body, show }) =>
    ok(show.review(createReview(world, pull, user, { ...body, comments: body.comments as InlineComment[] }))),
  ),
  route("GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}", (call) =>
    ok(call.show.review(reviewOf(call))),
  ),
  route("POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}/events", (call) => {
    const review = reviewOf(call);
    submitReview(call.world, review, call.body.event, call.body.body);
    return ok(call.show.review(review));
  }),
  route("DELETE /repos/{owner}/{repo}/pulls/{pull_number}/reviews/{review_id}", (call) => {
    const review = reviewOf(call);
    deleteDraft(call.world, review);
    return ok(call.show.review(review));
  }),
];

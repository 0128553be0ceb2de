import { test } from "vitest";
import {
  asks,
  BACKOFF,
  checkRow,
  edits,
  fails,
  issue,
  labelled,
  NOON,
  posts,
  pull,
  pullEnds,
  type Row,
  ready,
  renames,
  saying,
  says,
  thumbsUp,
  timeOfStep,
  unlabelled,
} from "./snapshot.ts";

test.for<Row>([
  ["no label is no candidate", [issue(1)], ""],
  ["a closed issue is no candidate", [issue(1, ready, { isOpen: false })], ""],
  ["`ready` starts it", [issue(1, ready)], "implement #1", { trigger: "1.1", release: null, accepts: false }],
  ["in any case of letters", [issue(1, labelled("Ready"))], "implement #1"],
  ["under its configured name", [issue(1, labelled("go")), { config: "labels: { ready: go }" }], "implement #1"],
  ["`backlog` last holds it", [issue(1, ready, labelled("backlog"))], "#1 backlog"],
  ["`ready` last starts it", [issue(1, labelled("backlog"), ready)], "implement #1"],
  ["with no timeline the cautious label wins", [issue(1, { labels: ["ready", "backlog"] })], "#1 backlog"],
  ["parked by hand", [issue(1, labelled("needs-decision"))], "#1 needs-decision", saying("by hand")],
  ["parked by hand after `ready`", [issue(1, ready, labelled("needs-attention"), says("Go"))], "#1 needs-attention"],
])("labels: %s", checkRow);

test.for<Row>([
  ["a stranger's `ready`", [issue(1, labelled("ready", "stranger"))], "#1 untrusted-labeller", saying("stranger")],
  ["a deleted account's", [issue(1, labelled("ready", null))], "#1 untrusted-labeller", saying("deleted account")],
  ["nobody's", [issue(1, { labels: ["ready"] })], "#1 untrusted-labeller", saying("nobody")],
  ["a labeller of unknown rights", [issue(1, labelled("ready", "newcomer"))], "#1 trust-unknown", saying("newcomer")],
  ["a commenter of unknown rights", [issue(1, ready, says("Hi", "newcomer"))], "#1 trust-unknown"],
  ["a stranger's edit before `ready`", [issue(1, edits("stranger"), renames("stranger"), ready)], "implement #1"],
  ["a stranger's edit after it", [issue(1, ready, edits("stranger"))], "#1 untrusted-edit", saying("the text")],
  ["in its second", [issue(1, ready, { edits: [{ editor: "stranger", at: timeOfStep(1) }] })], "#1 untrusted-edit"],
  ["a stranger's new title", [issue(1, ready, renames("stranger"))], "#1 untrusted-edit", saying("the title")],
  ["a colleague's edit", [issue(1, ready, edits("colleague"), renames("colleague"))], "implement #1"],
  ["the owner's edit covers none", [issue(1, ready, edits("stranger"), edits("owner"))], "#1 untrusted-edit"],
  ["an answer approves none", [issue(1, ready, asks, edits("stranger"), says("yes"))], "#1 untrusted-edit"],
  ["`ready` again does", [issue(1, ready, asks, edits("stranger"), says("yes"), ready)], "implement #1"],
])("trust: %s", checkRow);

const asked = (...steps) => issue(1, ready, asks, ...steps);
const released = (release, trigger, accepts) => ({ release, trigger, accepts });

test.for<Row>([
  ["a question waits", [asked()], "#1 needs-decision", { detail: "Waits for your answer." }],
  ["a failure waits", [issue(1, ready, fails)], "#1 needs-attention", { detail: "Waits for your reply." }],
  ["a reply", [asked(says("Blue"))], "implement #1", released("reply", "1.3", false)],
  ["the last of two", [asked(says("Blue"), says("Red"))], "implement #1", released("reply", "1.4", false)],
  ["a reply to a failure", [issue(1, ready, fails, says("Go on"))], "implement #1", { release: "reply" }],
  ["a 👍", [asked(thumbsUp())], "implement #1", released("thumbs-up", "+1:1.2", "recommendation")],
  ["words count over a 👍", [asked(thumbsUp(), says("Blue"))], "implement #1", released("reply", "1.4", false)],
  ["`ready`", [asked(ready)], "implement #1", released("ready", "1.3", "recommendation")],
  [
    "`ready` in the label's place",
    [asked(unlabelled("needs-decision"), ready)],
    "implement #1",
    { accepts: "recommendation" },
  ],
  ["`ready` with words", [asked(says("Blue"), ready)], "implement #1", released("ready", "1.4", false)],
  ["`ready` after a failure", [issue(1, ready, fails, ready)], "implement #1", released("ready", "1.3", false)],
  [
    "`ready` after parking by hand",
    [issue(1, labelled("needs-decision"), ready)],
    "implement #1",
    { release: "ready" },
  ],
  ["no stranger's reply", [asked(says("Blue", "stranger"))], "#1 needs-decision"],
  ["no stranger's 👍", [asked(thumbsUp("stranger"))], "#1 needs-decision"],
  ["no reply that a stranger edited", [asked(says("Blue", "owner", { editor: "stranger" }))], "#1 needs-decision"],
  ["no hidden reply", [asked(says("Blue", "owner", { isMinimized: true }))], "#1 needs-decision"],
  ["no post of ralph's", [asked(posts())], "#1 needs-decision"],
  ["no comment from before the question", [issue(1, ready, says("Blue"), asks)], "#1 needs-decision"],
  [
    "unless the agent never saw it",
    [
      issue(1, ready, says("Blue"), posts({ parks: "needs_decision", open: ["1.2"] }), labelled("needs-decision"), {
        labels: ["needs-decision"],
      }),
    ],
    "implement #1",
    released("reply", "1.2", false),
  ],
  ["no reply under `backlog`", [asked(labelled("backlog"), says("yes"))], "#1 backlog"],
  [
    "no reply to the question of an earlier round",
    [asked(says("Blue"), unlabelled("needs-decision"), labelled("needs-decision"))],
    "#1 needs-decision",
    saying("by hand"),
  ],
])("releases: %s", checkRow);

const question = posts({ trigger: "1.1", parks: "needs_decision" });
const failure = posts({ trigger: "1.3", parks: "needs_attention" });

test.for<Row>([
  ["a question without its label", [issue(1, ready, question)], "relabel #1", { parks: "needs_decision" }],
  [
    "`ready` left beside it",
    [issue(1, ready, question, labelled("needs-decision"))],
    "relabel #1",
    { parks: "needs_decision" },
  ],
  ["a failure under the question's label", [asked(says("Blue"), failure)], "relabel #1", { parks: "needs_attention" }],
  ["a pull request's comment", [issue(1, ready), pull(11, posts({ trigger: "1.1" }))], "relabel #1", { parks: null }],
  ["a newer pull request with no key", [issue(1, ready), pull(11, { createdAt: timeOfStep(2) })], "relabel #1"],
  ["not an older one", [issue(1, ready), pull(11)], "implement #1"],
  ["not a post for another trigger", [issue(1, ready, ready), pull(11, posts({ trigger: "1.1" }))], "implement #1"],
  ["not an answered issue", [asked(says("Blue")), pull(11, { createdAt: timeOfStep(2) })], "implement #1"],
  ["not a label that the owner applied since", [asked(labelled("needs-attention"))], "#1 needs-attention"],
  ["also outside the window", [issue(1, ready, question), { now: NOON }], "relabel #1"],
  ["not in a failing repo", [issue(1, ready, question), { everyRepo: { backoff: BACKOFF } }], "#1 repo-failing"],
])("labels that a crash left behind: %s", checkRow);

test.for<Row>([
  ["closed", [issue(1, ready, pullEnds("CLOSED"))], "#1 pull-closed", saying("acme/app#11 was closed")],
  ["merged", [issue(1, ready, pullEnds("MERGED"))], "#1 pull-merged", saying("acme/app#11 was merged")],
  ["`ready` since then starts afresh", [issue(1, ready, pullEnds("CLOSED"), ready)], "implement #1"],
  ["a fork's is not ralph's", [issue(1, ready, pullEnds("CLOSED", { isCrossRepository: true }))], "implement #1"],
  [
    "it ends the round of a question",
    [asked(unlabelled("needs-decision"), pullEnds("CLOSED"), ready)],
    "implement #1",
    { release: null, accepts: false },
  ],
])("a finished pull request: %s", checkRow);

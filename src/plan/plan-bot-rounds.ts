import type { InlineComment } from "../github/pulls.ts";
import type { Comment } from "../github/shapes.ts";
import { botRound, copilotRound, roundsOf } from "../model/feedback.ts";
import type { Reason } from "../model/hold.ts";
import { isBot, isCopilot } from "../model/trust.ts";
import { inlineCode } from "../text/escape.ts";
import { count } from "../text/plain-text.ts";

interface BotRounds {
  /** The bots' comments that get a round. */
  comments: Comment[];
  rounds: string[];
  /** One for each bot whose comments are left alone, because its rounds are used up. */
  holds: Reason[];
}

/** Shares out `cap` rounds to each bot among the authors of `fresh`. With a cap of 0, bots are ignored and hold nothing. */
export function planBotRounds(fresh: readonly Comment[], handled: ReadonlySet<string>, cap: number): BotRounds {
  const others = new Set(fresh.map(({ author }) => author ?? "").filter((it) => isBot(it) && !isCopilot(it)));
  const plans = [
    planCopilot(
      fresh.filter(({ author }) => isCopilot(author)),
      handled,
      cap,
    ),
    ...[...others].map((bot) =>
      planListedBot(
        bot,
        fresh.filter(({ author }) => author === bot),
        handled,
        cap,
      ),
    ),
  ];
  return {
    comments: plans.flatMap(({ comments }) => comments),
    rounds: plans.flatMap(({ rounds }) => rounds),
    holds: cap > 0 ? plans.flatMap(({ holds }) => holds) : [],
  };
}

/** One round is one review with findings, however many it has in threads and in its body. */
function planCopilot(findings: (Comment | InlineComment)[], handled: ReadonlySet<string>, cap: number): BotRounds {
  const roundOf = (it: Comment | InlineComment): string => copilotRound("review" in it ? (it.review?.id ?? "") : it.id);
  const waiting = [...new Set(findings.toSorted((a, b) => a.createdAt - b.createdAt).map(roundOf))];
  const room = Math.max(0, cap - roundsOf("copilot", handled).length);
  const rounds = [
    ...waiting.filter((id) => handled.has(id)),
    ...waiting.filter((id) => !handled.has(id)).slice(0, room),
  ];
  return {
    comments: findings.filter((finding) => rounds.includes(roundOf(finding))),
    rounds,
    holds: rounds.length < waiting.length ? [capHold("Copilot", "its latest review is", cap)] : [],
  };
}

/** One round is all that the bot has pending, since it may spread one pass over comments, reviews and replies. */
function planListedBot(bot: string, comments: Comment[], handled: ReadonlySet<string>, cap: number): BotRounds {
  const used = [...handled].filter((id) => id.startsWith(botRound(bot, ""))).length;
  if (used < cap) return { comments, rounds: [botRound(bot, comments[0]?.id ?? "")], holds: [] };
  return { comments: [], rounds: [], holds: [capHold(inlineCode(bot), "what it wrote since is", cap)] };
}

function capHold(name: string, what: string, cap: number): Reason {
  return {
    reason: "copilot-cap",
    detail: `${name} has had its ${count(cap, "round")}, so ${what} left to you. Your own comments still count.`,
  };
}

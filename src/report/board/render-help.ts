import type { Config } from "../../config/config.ts";
import { FIRST_LABEL, NOW_LABEL, PLAN_LABEL } from "../../model/choices.ts";
import { bullets, collapsed, inlineCode } from "../../text/escape.ts";

/** A summary of docs/phone.md. `repoUrl` is that of a repo whose labels have their descriptions. */
export function renderHelp({ labels: { ready, backlog }, repos }: Config, repoUrl: string): string {
  const lines = [
    `${inlineCode(ready)} hands an issue to ralph, and ${inlineCode(backlog)} holds it back. \`After #12\` in its text makes it wait.`,
    `\`${FIRST_LABEL}\` puts it first, \`${NOW_LABEL}\` does not wait for the night, and \`${PLAN_LABEL}\` asks for a plan.`,
    `Labels also choose the model and the effort: [see them all](${repoUrl}/labels?q=ralph).`,
    "👍 or **yes** accepts a recommendation, a plan or a split. Any other reply goes to the agent.",
    "Comment on a pull request to have it revised, or to have it start over.",
    repos.some(({ review }) => review.lessons) && "A rule that you state there is proposed for CLAUDE.md.",
    "Close an issue to end its job.",
  ];
  return collapsed("What you can do from a phone", bullets(lines.filter((line) => line !== false)));
}

import * as z from "zod";
import * as v from "./values.ts";

// Every key is optional here, and null counts as absent. The defaults are in config.ts.
const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape, "a map of settings").partial();

export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof EFFORTS)[number];

const agent = section({
  command: v.text("claude").describe("The Claude Code program: a name on PATH, or a path"),
  model: v.text("opus").describe("The model; by default Claude Code chooses"),
  models: v.list(v.text("[haiku, sonnet, opus]")).describe("The models that a label such as ralph:opus may choose"),
  effort: v.choice(...EFFORTS).describe("How hard the model thinks; by default Claude Code chooses"),
  billing: v.choice("subscription", "api").describe("api keeps ANTHROPIC_API_KEY, and usage.night_usd is the gate"),
  timeout: v.duration("1s", "90m").describe("Agent time for one job, over all its attempts"),
  budget_usd: v.dollarAmount.describe("Cost limit for one job, over all its attempts"),
  permissions: v.text("~/ralph/permissions.json").describe("An allow/deny file in place of the shipped one"),
  allow: v.list(v.text('["Bash(just:*)"]')).describe("Extra allow rules"),
  deny: v.list(v.text('["Bash(make deploy:*)"]')).describe("Extra deny rules"),
  env: z.record(z.string(), v.variableValue, "a map of variables").describe("Extra variables for the agent"),
  instructions: v.text("~/ralph/instructions.md").describe("A file of your own, added to every prompt"),
  prompts: v.text("~/ralph/prompts").describe("A folder whose files replace the shipped prompts of the same name"),
  mcp_config: v.text("~/ralph/mcp.json").describe("MCP servers for the agent"),
});

const sandbox = section({
  mode: v.choice("required", "off").describe("Whether everything in a workspace runs under bubblewrap"),
  read: v.list(v.text("[~/datasets]")).describe("More paths that can be read inside the sandbox"),
  write: v.list(v.text("[/var/run/docker.sock]")).describe("More paths that can be written inside the sandbox"),
  network: v.choice("listed", "open").describe("listed allows only Claude's hosts, those of setup, and sandbox.hosts"),
  hosts: v.list(v.host).describe("More hosts that can be reached with network: listed"),
  memory: v.memory.describe("The most memory for one step of a job, where there is a systemd user manager"),
});

const review = section({
  copilot_rounds: v.wholeNumber(0, 100, "2").describe("Rounds per pull request for Copilot, and for each trusted bot"),
  ci_rounds: v.wholeNumber(0, 100, "2").describe("Attempts to mend red CI per pull request"),
  conflict_rounds: v.wholeNumber(0, 100, "3").describe("Agent attempts at conflicts per pull request"),
  settle: v.duration("0", "15m").describe("How long the base must be quiet before it is merged in"),
  max_open_prs: v.wholeNumber(0, 10_000, "25").describe("Open ralph pull requests per repo; 0 for no cap"),
  old_tests: v.flag.describe("Run the old tests on the new code, and the new tests on the old code"),
  second_look: v.flag.describe("Have a fresh read-only session look over each new pull request"),
  lessons: v.flag.describe("Propose lasting rules from your feedback, in a pull request that adds them to CLAUDE.md"),
  care_paths: v
    .list(v.text("[src/billing/**]"))
    .describe("Globs; a pull request that touches one is never a quick merge"),
  labels: v.list(v.text("[bug, docs]")).describe("The labels that the agent may put on a pull request"),
});

const stack = v.wholeNumber(0, 20, "4").describe("How many unmerged ralph pull requests an issue may be built on");

const repo = section({
  base: v.branchName.describe("The branch to start from; by default the remote's default branch"),
  setup: v.text("npm ci").describe("A shell command that prepares a fresh checkout"),
  setup_read: v.list(v.text("[~/.npmrc]")).describe("Files that setup alone can read"),
  setup_env: v.list(v.variableName).describe("Variables that setup alone gets"),
  start: v.text("./scripts/db-up").describe("A shell command that starts services for the agent and for verify"),
  verify: v.text("npm test").describe("A shell command that must pass on the commit ralph pushes"),
  command_timeout: v.duration("1s", "30m").describe("The time limit for one run of setup, start or verify"),
  concurrency: v.wholeNumber(1, 32, "1").describe("Jobs that run side by side in this repo"),
  copy: z
    .record(z.string(), v.text("~/secrets/site.env"), "a map from a path in the checkout to a file")
    .describe("Files to put in the checkout, which are never committed"),
  not_secret: v.list(v.variableName).describe("Names in copy, setup_read or setup_env whose values may be pushed"),
  token_file: v.text("~/.config/ralph/token").describe("A GitHub token for this repo alone"),
  stack,
  agent,
  review,
  sandbox,
}).extend({ name: v.repoName.describe("owner/repo, or its URL") });

/** The config file as written. A repo given as a bare name is turned into `{ name }` before this is applied. */
export const configSchema = section({
  repos: z.array(repo, "a list of repositories").describe("The repositories to work on"),
  github: section({
    api_url: v.url("https://github.example.com/api/v3").describe("GitHub's API, or that of your GitHub Enterprise"),
    token_file: v.text("~/.config/ralph/token").describe("A file that holds the GitHub token"),
    git_protocol: v.choice("https", "ssh").describe("How ralph fetches and pushes"),
    sign_key: v.text("~/.ssh/ralph").describe("An ssh key with which ralph signs the commits that it pushes"),
    write_gap: v.duration("0", "1s").describe("The least time between two writes to GitHub"),
  }),
  schedule: section({
    timezone: v.timezone.describe("The time zone of the hours below; by default the machine's"),
    weekdays: v.hours.describe("When new issues may start, Monday to Friday"),
    weekends: v.hours.describe("When new issues may start, Saturday and Sunday"),
    feedback: v.choice("anytime", "window").describe("When feedback and answers are picked up"),
    poll: v.duration("10s", "2m").describe("How often the systemd timer polls"),
    daemon_poll: v.duration("1s", "10s").describe("How often ralph daemon polls"),
  }),
  usage: section({
    night_points: v.percent(0, "10").describe("Points of the weekly limit that one night may use"),
    weekend_points: v.percent(0, "20").describe("The same for Friday, Saturday and Sunday nights"),
    feedback_points: v.percent(0, "2").describe("Further points for your own comments and answers"),
    week_percent: v.percent(1, "70").describe("Start nothing once the week is past this"),
    five_hour_percent: v.percent(1, "80").describe("Start nothing once the 5-hour window is past this"),
    night_usd: v.dollarAmount.describe("Dollars that one night may cost"),
    command: v.text("~/bin/claude-usage").describe("A shell command that prints usage, in place of Claude Code"),
  }),
  agent,
  sandbox,
  review,
  concurrency: v.wholeNumber(1, 32, "1").describe("Jobs that run side by side"),
  stack,
  trust: v.list(v.login).describe("People and bots who may steer ralph without write access"),
  labels: section({
    ready: v.text("ready").describe("Approved for ralph"),
    backlog: v.text("backlog").describe("Not released"),
    needs_decision: v.text("needs-decision").describe("ralph asked a question"),
    needs_attention: v.text("needs-attention").describe("ralph stopped without a finished pull request"),
    priority: v.list(v.text("[urgent, P0]")).describe("Labels that put an issue ahead of the other new ones"),
  }),
  digest: section({
    repo: v.repoName.describe("Where the log issue lives; by default the first private repo, else the first repo"),
    title: v.text("Nightly log").describe("The title of the log issue"),
  }),
  notify: section({
    ntfy: v.ntfyTopic.describe("An ntfy topic, or its URL"),
    webhook: v.url("https://hooks.slack.com/services/…").describe("A Slack, Discord or plain JSON webhook"),
    command: v.text("~/bin/notify").describe("A shell command that gets each alert"),
    desktop: v.flag.describe("Desktop notifications"),
    quiet: v.hours.describe("Hours in which alerts wait for one summary"),
  }),
});

export type ConfigFile = z.output<typeof configSchema>;
export type RepoEntry = z.output<typeof repo>;

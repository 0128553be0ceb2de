# yaml-language-server: $schema=./config.schema.json
# Every setting, with its default. Only `repos` is needed; an empty value means the default.
# docs/configuration.md has the details.

repos:
  - acme/app
  - name: acme/site # The values of this repo are examples, not defaults.
    base: develop
    setup: npm ci # Prepares a fresh checkout.
    setup_read: [~/.npmrc] # Files and variables that setup alone gets.
    setup_env: [NPM_TOKEN]
    not_secret: [DEMO_KEY] # Looks like a secret, and may be pushed.
    start: ./scripts/db-up # Starts services for the agent and for verify.
    verify: npm test # Must pass on the commit that ralph pushes.
    command_timeout: 30m
    concurrency: 1
    stack: 0
    copy: { .env.test: ~/secrets/site.env } # Never committed.
    token_file: ~/.config/ralph/acme-token
    agent: { model: opus } # A repo can override agent, review and sandbox.

github:
  api_url: https://api.github.com
  token_file: # Else GH_TOKEN, GITHUB_TOKEN, then `gh auth token`.
  git_protocol: https # Or ssh, to fetch and push with your key.
  sign_key: # An ssh key with which ralph signs the commits that it pushes.
  write_gap: 1s

schedule:
  timezone: # Such as Europe/Berlin. Else the machine's.
  weekdays: "18:00-06:00" # When new issues may start: a range, always or never.
  weekends: always
  feedback: anytime # Or window, to hold comments and answers too.
  poll: 2m # After a change to the schedule, run `ralph install` again.
  daemon_poll: 10s

usage:
  night_points: 10 # Points of the weekly limit that one night may use.
  weekend_points: # For Friday, Saturday and Sunday nights. Else night_points.
  feedback_points: 2 # Further points, for your own comments and answers.
  week_percent: 70 # Start nothing once the week is past this.
  five_hour_percent: 80
  night_usd: # Dollars that one night may cost.
  command: # Prints usage as JSON, in place of Claude Code.

agent:
  command: claude
  model: # Else Claude Code chooses.
  models: [haiku, sonnet, opus] # Those that a label such as ralph:opus may choose.
  effort: # low, medium, high, xhigh or max. Else Claude Code chooses.
  billing: subscription # Or api, which needs ANTHROPIC_API_KEY and usage.night_usd.
  timeout: 90m # For one job, over all its attempts.
  budget_usd: 25
  permissions: # An allow/deny file in place of the shipped one.
  allow: [] # Extra rules, such as "Bash(just:*)".
  deny: []
  env: {}
  instructions: # A file of your own, added to every prompt.
  prompts: # A folder whose files replace the shipped prompts.
  mcp_config:

sandbox:
  mode: required # Or "off", where there is no bubblewrap.
  read: [] # More paths that can be seen inside.
  write: []
  network: open # Or listed: only Claude's hosts, those that setup reaches, and the ones below.
  hosts: [] # Such as docs.example.com, "*.example.org" or 127.0.0.1:5432.
  memory: 75% # For one step of a job. Or a size such as 4G, or off.

review:
  copilot_rounds: 2 # Rounds per pull request.
  ci_rounds: 2
  conflict_rounds: 3
  settle: 15m # How long the base must be quiet before it is merged in.
  max_open_prs: 25 # Per repo; 0 for no cap.
  old_tests: true # Run the old tests on the new code, and the new tests on the old code.
  second_look: false # A fresh read-only session looks over each new pull request.
  lessons: true # Propose lasting rules from your feedback for CLAUDE.md.
  care_paths: [] # Globs. A pull request that touches one is never a quick merge.
  labels: [] # Those that the agent may put on a pull request.

concurrency: 1 # Jobs side by side.

stack: 0 # How many unmerged ralph pull requests an issue may be built on.

trust: [] # People and bots who may steer ralph without write access.

labels:
  ready: ready
  backlog: backlog
  needs_decision: needs-decision
  needs_attention: needs-attention
  priority: [urgent, P0, "priority:high"] # These put an issue first, as ralph:first does.

digest:
  repo: # Else the first private repo, else the first repo.
  title: Nightly log

notify:
  ntfy: # A topic on ntfy.sh, or a topic's URL.
  webhook: # Slack, Discord, or your own.
  command:
  desktop: false
  quiet: "22:00-07:00" # Alerts in these hours wait for one summary.

#!/bin/sh
/*/bin/true
# To Node the line above opens a comment. To the shell it is /usr/bin/true, so the shell runs this block,
# and answers two frequent questions without the cost of starting Node.
case " $* " in
  " --version ") echo "2.1.358 (Claude Code)" ;;
  # This is ralph's check of the permissions file, whose only request is `get_settings`.
  *" --bare "*" --settings "*)
    while [ "$1" != --settings ]; do shift; done
    read -r request
    rest=${request#*'"request_id":'}
    printf '{"type":"control_response","response":{"subtype":"success","request_id":%s,"response":{"effective":%s}}}\n' \
      "${rest%%,*}" "$2" ;;
  *) exec node "$0" "$@" ;;
esac
exit
*/

// A small Claude Code, for bulk tests and for what the real one cannot be made to do (see `misbehave`).
// It takes its turns from the scripted model and checks no permissions. One file, so that it runs in the sandbox.
// Most starts only answer a question, so the modules that a session needs are loaded where they are used.
const fs = require("node:fs");
const path = require("node:path");

const { argv, env } = process;
const flag = (name) => (argv.includes(name) ? argv[argv.indexOf(name) + 1] : undefined);
const model = flag("--model") ?? "claude-opus-5-6";
const apiKeySource = env.ANTHROPIC_API_KEY ? "ANTHROPIC_API_KEY" : "none";
const session_id = `${process.pid}-${Math.random()}`;
const state = { cost: 0, frozen: false, lingers: false, ended: false };

const emit = (message) => state.ended || process.stdout.write(`${JSON.stringify(message)}\n`);

function finish(fields) {
  const totals = { total_cost_usd: state.cost, duration_ms: Math.round(performance.now()), permission_denials: [] };
  emit({ type: "result", subtype: "success", is_error: false, terminal_reason: "completed", ...totals, ...fields });
  state.ended = true;
  process.exitCode = fields.is_error ? 1 : 0;
}

function refuseToEnd() {
  process.on("SIGTERM", () => {});
  setInterval(() => {}, 60_000);
}

function call(method, route, body) {
  const headers = env.ANTHROPIC_API_KEY
    ? { "x-api-key": env.ANTHROPIC_API_KEY }
    : { authorization: `Bearer ${env.CLAUDE_CODE_OAUTH_TOKEN}` };
  return new Promise((resolve) => {
    const request = require("node:http").request(
      env.ANTHROPIC_BASE_URL + route,
      { method, headers, agent: false },
      async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        resolve({ status: response.statusCode, headers: response.headers, text });
      },
    );
    request.on("error", () => resolve({ status: null, headers: {}, text: "Connection error." }));
    request.end(body && JSON.stringify(body));
  });
}

async function answerControl({ subtype }) {
  if (subtype === "initialize") return { account: apiKeySource === "none" ? {} : { apiKeySource } };
  if (subtype === "get_settings") return { applied: { model } };
  if (subtype !== "get_usage") return {};
  if (env.CLAUDE_CODE_OAUTH_TOKEN || env.ANTHROPIC_API_KEY) return { rate_limits_available: false, rate_limits: null };
  const { status, text } = await call("GET", "/api/oauth/usage");
  return { rate_limits_available: true, rate_limits: status === 200 ? JSON.parse(text) : null };
}

function emitRateLimit(headers) {
  const header = (name) => headers[`anthropic-ratelimit-unified-${name}`];
  if (!header("status")) return;
  const window = (name) =>
    header(`${name}-reset`) && {
      utilization: Number(header(`${name}-utilization`)),
      resetsAt: Number(header(`${name}-reset`)),
    };
  const rate_limit_info = {
    status: header("status"),
    resetsAt: Number(header("reset")),
    isUsingOverage: header("status") === "rejected" && header("overage-status") === "allowed",
    overageInUse: header("overage-in-use") === "true" || undefined,
    unifiedWindows: { five_hour: window("5h"), seven_day: window("7d") },
  };
  emit({ type: "rate_limit_event", rate_limit_info });
}

function parseReply(stream) {
  const events = [...stream.matchAll(/^data: (.*)$/gm)].map((match) => JSON.parse(match[1]));
  const content = [];
  for (const { content_block, delta, index, usage } of events) {
    if (content_block) content[index] = content_block;
    if (delta?.type === "text_delta") content[index].text = delta.text;
    if (delta?.type === "input_json_delta") content[index].input = JSON.parse(delta.partial_json);
    if (usage) state.cost += (usage.input_tokens * 5 + usage.output_tokens * 25) / 1e6;
  }
  return { ...events[0].message, content };
}

function failRequest(status, text) {
  const error = { 401: "authentication_failed", 404: "model_not_found", 429: "rate_limit" }[status] ?? "server_error";
  const result = `API Error: ${status} ${text}`;
  emit({ type: "assistant", error, message: { model: "<synthetic>", content: [{ type: "text", text: result }] } });
  finish({ is_error: true, terminal_reason: "api_error", api_error_status: status, result });
}

const flushed = (data) => new Promise((resolve) => process.stdout.write(data, resolve));

const MISBEHAVIOURS = {
  crash({ code = 1, stderr = "" }) {
    fs.writeSync(2, stderr);
    process.exit(code);
  },
  freeze() {
    state.frozen = true;
    refuseToEnd();
    emit({ type: "assistant", message: { model, content: [{ type: "text", text: "Frozen." }] } });
    return new Promise(() => {});
  },
  linger() {
    state.lingers = true;
    refuseToEnd();
  },
  async flood({ lines, bytes }) {
    const content = [{ type: "tool_result", content: "x".repeat(bytes) }];
    const line = Buffer.from(`${JSON.stringify({ type: "user", message: { content } })}\n`);
    for (let sent = 0; sent < lines; sent++) await flushed(line);
  },
  async print({ line }) {
    const text = typeof line === "string" ? line : JSON.stringify(line);
    for (const byte of Buffer.from(`${text}\n`)) await flushed(Buffer.from([byte]));
  },
};

const TOOLS = {
  Bash: ({ command }) =>
    new Promise((resolve, reject) => {
      const { spawn } = require("node:child_process");
      const shell = spawn("/bin/bash", ["-c", `exec 2>&1\n${command}`], { stdio: ["ignore", "pipe", "ignore"] });
      const output = shell.stdout.toArray().then((chunks) => Buffer.concat(chunks).toString().trimEnd());
      shell.on("close", async (code) => (code === 0 ? resolve(output) : reject(`Exit code ${code}\n${await output}`)));
    }),
  Write({ file_path, content }) {
    fs.mkdirSync(path.dirname(file_path), { recursive: true });
    fs.writeFileSync(file_path, content);
  },
  Read: ({ file_path }) => fs.readFileSync(file_path, "utf8"),
  StructuredOutput() {},
  Misbehave: (how) => MISBEHAVIOURS[how.do](how),
};

async function useTool({ id, name, input }) {
  try {
    return { type: "tool_result", tool_use_id: id, content: (await TOOLS[name](input)) ?? "" };
  } catch (error) {
    return { type: "tool_result", tool_use_id: id, content: String(error), is_error: true };
  }
}

async function converse(prompt) {
  emit({ type: "system", subtype: "init", model, apiKeySource, session_id });
  const messages = [prompt];
  const tools = flag("--tools") === "" ? [] : Object.keys(TOOLS).map((name) => ({ name }));
  const metadata = { user_id: JSON.stringify({ session_id }) };
  const body = { model, system: flag("--system-prompt"), messages, tools, metadata };
  while (!state.ended) {
    const { status, headers, text } = await call("POST", "/v1/messages?beta=true", body);
    emitRateLimit(headers);
    if (status !== 200) return failRequest(status, text);
    const reply = parseReply(text);
    for (const block of reply.content) emit({ type: "assistant", message: { ...reply, content: [block] } });
    if (state.cost >= Number(flag("--max-budget-usd"))) {
      return finish({ subtype: "error_max_budget_usd", is_error: true, terminal_reason: "budget_exhausted" });
    }
    const uses = reply.content.filter(({ type }) => type === "tool_use");
    if (uses.length === 0) return finish({ result: reply.content.at(-1)?.text ?? "" });
    const results = { role: "user", content: [] };
    for (const use of uses) results.content.push(await useTool(use));
    emit({ type: "user", message: results });
    const report = uses.find(({ name }) => name === "StructuredOutput")?.input;
    if (report) return finish({ result: JSON.stringify(report), structured_output: report });
    messages.push({ role: "assistant", content: reply.content }, results);
  }
}

async function main() {
  let conversation;
  for await (const line of require("node:readline").createInterface({ input: process.stdin })) {
    const { type, request, request_id, message } = JSON.parse(line);
    if (state.frozen) continue;
    if (type === "user") conversation = converse(message);
    if (type !== "control_request") continue;
    const response = await answerControl(request);
    emit({ type: "control_response", response: { subtype: "success", request_id, response } });
    if (request.subtype === "interrupt") {
      finish({ subtype: "error_during_execution", is_error: true, terminal_reason: "aborted_tools" });
    }
  }
  if (!state.ended) await conversation;
  if (!state.lingers) process.stdout.write("", () => process.exit());
}

main();

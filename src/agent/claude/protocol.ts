import { type Fields, fieldsOf, textOf } from "../../system/json-fields.ts";
import { LineSplitter } from "../../system/lines.ts";
import type { Program } from "../../system/program.ts";
import { type RunningProgram, type StartOptions, startProgram } from "../../system/run-program.ts";

/** The flags that make Claude Code talk in lines of JSON, both ways. */
export const STREAM_ARGS: readonly string[] = [
  "-p",
  ...["--input-format", "stream-json"],
  ...["--output-format", "stream-json"],
  "--verbose",
];

/** `client_composed` keeps the text plain: without it `@~/file` attaches that file and `/command` runs. */
export function userMessage(prompt: string): object {
  return { type: "user", client_composed: true, message: { role: "user", content: prompt } };
}

/** A request to Claude Code itself, which costs no model call. Its subtype doubles as its id. */
export function controlRequest(subtype: string, parameters: object = {}): object {
  return { type: "control_request", request_id: subtype, request: { subtype, ...parameters } };
}

interface ControlAnswer {
  subtype: string;
  /** Null if Claude Code refused the request. */
  answer: Fields | null;
}

export function parseControlAnswer(message: Fields): ControlAnswer | null {
  if (message.type !== "control_response") return null;
  const { request_id, subtype, response } = fieldsOf(message.response);
  return { subtype: textOf(request_id) ?? "", answer: subtype === "success" ? fieldsOf(response) : null };
}

/** A running Claude Code, which reads and writes one JSON message on each line. */
export interface ClaudeProcess extends Pick<RunningProgram, "ended" | "closeInput" | "stop"> {
  send(message: object): void;
}

interface LineHandlers {
  onLine(line: string): void;
  onErrorLine?(line: string): void;
  /** A line was too long, and is left out. */
  onDropped?(bytes: number): void;
}

export function startClaude(
  program: Program,
  { onLine, onErrorLine = () => {}, onDropped }: LineHandlers,
  limits: Pick<StartOptions, "timeoutMs" | "signal"> = {},
): ClaudeProcess {
  const [stdout, stderr] = [new LineSplitter(onLine, onDropped), new LineSplitter(onErrorLine)];
  const running = startProgram(program, {
    ...limits,
    input: "pipe",
    onStdout: (chunk) => stdout.push(chunk),
    onStderr: (chunk) => stderr.push(chunk),
  });
  const ended = running.ended.finally(() => [stdout, stderr].map((lines) => lines.flush()));
  return { ...running, ended, send: (message) => running.write(`${JSON.stringify(message)}\n`) };
}

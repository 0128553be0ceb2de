import { type SimpleGit, simpleGit } from "simple-git";
import { startDeadline } from "../system/deadline.ts";
import { markProcessTree } from "../system/run-program.ts";
import { describeError } from "../system/user-error.ts";
import { DEFAULT_TIMEOUT_MS, type GitError, gitFailed, gitStopped } from "./run-git.ts";

interface PlainGitOptions {
  env?: Record<string, string>;
  timeoutMs?: number;
}

/**
 * Lends simple-git for one command, which `name` stands for in errors. It is for plain work, where any exit code but 0
 * is a failure. Where the exit code or a stream is the answer, and in the sandbox, use a `Git`.
 */
export type PlainGit = <T>(name: string, use: (git: SimpleGit) => Promise<T>, options?: PlainGitOptions) => Promise<T>;

/** `variables` is git's whole environment. */
export function plainGitRunner(dir: string, variables: Record<string, string>, signal?: AbortSignal): PlainGit {
  return async (name, use, { env: extra, timeoutMs = DEFAULT_TIMEOUT_MS } = {}) => {
    const { variables: mark, tree } = markProcessTree();
    const env = { ...variables, ...extra, ...mark };
    const deadline = startDeadline(timeoutMs, signal);
    let failure: GitError | undefined;
    const git = simpleGit({
      baseDir: dir,
      abort: deadline.signal,
      // All of these are ralph's own, and none comes from a repo or an agent.
      allowEnvironment: Object.keys(env),
      allowConfig: Object.keys(env).flatMap((key) => (key.startsWith("GIT_CONFIG_KEY_") && env[key]) || []),
      unsafe: { allowUnsafeTemplateDir: true },
      // By itself, simple-git takes a failure with nothing on stderr for success.
      errors: (error, { exitCode, stdErr }) => {
        if (exitCode === 0) return error;
        failure = gitFailed(`git ${name}`, Buffer.concat(stdErr).toString(), `it exited with code ${exitCode}.`);
        return failure;
      },
    });
    try {
      return await use(git.env(env));
    } catch (error) {
      if (!deadline.signal.aborted) throw failure ?? gitFailed(`git ${name}`, "", describeError(error));
      // simple-git interrupts git alone, and not the helpers that hold a connection.
      tree.kill();
      throw gitStopped(`git ${name}`, signal?.aborted ? "aborted" : "timeout", timeoutMs);
    } finally {
      deadline.clear();
    }
  };
}

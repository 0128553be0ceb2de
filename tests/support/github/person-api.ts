import { PERSON_AGENT } from "./exchange.ts";

export type PersonApi = ReturnType<typeof personApi>;

/** A bare client. Whatever GitHub refuses is thrown, with the status and GitHub's words. */
export function personApi(apiUrl: string, login: string) {
  async function rest<T>(method: string, path: string, body?: unknown): Promise<T> {
    const headers = { authorization: `Bearer token-${login}`, "user-agent": PERSON_AGENT };
    const response = await fetch(apiUrl + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${login}: ${method} ${path} answered ${response.status}: ${text}`);
    return text ? JSON.parse(text) : (undefined as T);
  }

  async function all<T>(path: string, query: Record<string, string> = {}): Promise<T[]> {
    const items: T[] = [];
    for (let page = 1; items.length === (page - 1) * 100; page++) {
      items.push(
        ...(await rest<T[]>("GET", `${path}?${new URLSearchParams({ ...query, per_page: "100", page: `${page}` })}`)),
      );
    }
    return items;
  }

  async function graphql<T>(query: string, variables: Record<string, unknown> = {}): Promise<T> {
    const { data, errors } = await rest<{ data: T; errors?: unknown[] }>("POST", "/graphql", { query, variables });
    if (errors) throw new Error(`${login}: ${JSON.stringify(errors)}`);
    return data;
  }

  async function mutate(name: string, input: Record<string, unknown>): Promise<void> {
    const type = `${name[0]?.toUpperCase()}${name.slice(1)}Input`;
    await graphql(`mutation($input: ${type}!) { ${name}(input: $input) { clientMutationId } }`, { input });
  }

  return { rest, all, graphql, mutate };
}

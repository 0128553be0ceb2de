/** A "no" that GitHub would give. REST answers with the status; GraphQL turns it into an entry in `errors`. */
export class Refusal extends Error {
  readonly status: number;
  readonly errors: unknown[] | undefined;
  readonly headers: Record<string, string>;

  constructor(status: number, message: string, errors?: unknown[], headers: Record<string, string> = {}) {
    super(message);
    this.status = status;
    this.errors = errors;
    this.headers = headers;
  }
}

/** Something GitHub can do and the stand-in cannot. It is answered with 501 and listed in `problems`. */
export class Unimplemented extends Error {
  constructor(what: string) {
    super(`The stand-in does not implement ${what}`);
  }
}

export function notFound(message = "Not Found"): never {
  throw new Refusal(404, message);
}

export function invalid(resource: string, detail: { code?: string; field?: string; message?: string }): never {
  throw new Refusal(422, "Validation Failed", [{ resource, code: "custom", ...detail }]);
}

export function unimplemented(what: string): never {
  throw new Unimplemented(what);
}

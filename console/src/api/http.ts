import { Store } from "../state/store.ts";

/** Relative, so that it works under a proxy's prefix. */
const API = "api/v1";
const UNAVAILABLE = [502, 503, 504];

export const isReachable = new Store(true);
export const mustLogIn = new Store(false);

/** A refusal by the broker, or with status 0 no answer at all. */
export class Problem extends Error {
  readonly status: number;

  constructor(status: number, detail: string) {
    super(detail);
    this.status = status;
  }

  get mayPass(): boolean {
    return this.status === 0 || UNAVAILABLE.includes(this.status);
  }
}

export function urlOf(path: string, query: object = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `${API}${path}${search && `?${search}`}`;
}

export interface Content {
  readonly type: string;
  readonly text: string;
}

export function json(value: object): Content {
  return { type: "application/json", text: JSON.stringify(value) };
}

export interface Sending {
  readonly content?: Content;
  readonly signal?: AbortSignal;
}

export async function request(method: string, url: string, { content, signal }: Sending = {}): Promise<Response> {
  // With this header, a 401 does not make the browser ask for a password itself.
  const headers = new Headers({ "x-requested-with": "posthorn", ...(content && { "content-type": content.type }) });
  const response = await fetch(url, { method, headers, body: content?.text, signal }).catch((error) => {
    if (signal?.aborted && signal.reason?.name !== "TimeoutError") throw error;
    isReachable.set(false);
    const doubt = method === "GET" ? "" : " Check whether it was done before you try again.";
    throw new Problem(0, `The broker did not answer.${doubt}`);
  });
  isReachable.set(!UNAVAILABLE.includes(response.status));
  if (response.ok) return response;

  if (response.status === 401) mustLogIn.set(true);
  const problem: { detail?: string } = await response.json().catch(() => ({}));
  throw new Problem(response.status, problem.detail ?? `The answer was ${response.status} ${response.statusText}.`);
}

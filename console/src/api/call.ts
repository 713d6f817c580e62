import type { Operations } from "../../../src/client/api/operations.ts";
import { json, Problem, request, type Sending, urlOf } from "./http.ts";
import { ROUTES } from "./routes.ts";
import { currentVhost } from "./session.ts";

export type Name = keyof typeof ROUTES;
export type Input<N extends Name> = Operations[N]["input"];
export type Output<N extends Name> = Operations[N]["output"];
export type Item<N extends Name> = Output<N> extends { items: (infer Each)[] } ? Each : never;

const OF_THE_WHOLE_BROKER = /^(users|config|group)\./;

/** Performs an operation in the virtual host that is shown. */
export async function call<N extends Name>(name: N, fields: Input<N>, sending: Sending = {}): Promise<Output<N>> {
  const { method, url, content } = prepare(name, fields);
  return (await request(method, url, { content, ...sending })).json();
}

export function prepare<N extends Name>(name: N, fields: Input<N>) {
  const [method = "", template = "", takesJson] = ROUTES[name].split(" ");
  const rest: Record<string, unknown> = {
    vhost: OF_THE_WHOLE_BROKER.test(name) ? undefined : currentVhost(),
    ...fields,
  };
  const path = template.replace(/\{(\w+)\}/g, (_, field: string) => {
    const value = String(rest[field]);
    // A browser would take these for steps in the path, and so ask for something else.
    if (value === "." || value === "..") throw new Problem(400, `A browser cannot ask for the name "${value}".`);
    rest[field] = undefined;
    return encodeURIComponent(value);
  });
  return takesJson ? { method, url: urlOf(path), content: json(rest) } : { method, url: urlOf(path, rest) };
}

import type { FastifyRequest } from "fastify";
import * as z from "zod";
import { FieldError } from "../admin/fields.ts";
import { pathFieldsOf, type Route } from "../admin/operation.ts";

/** Nothing that the caller said is ignored: a purge that was meant to be narrowed must not take everything. */
export function inputOf(operation: Route, request: FastifyRequest): object {
  const encoding = request.headers["content-encoding"] ?? "identity";
  if (encoding !== "identity") throw new FieldError("Content-Encoding", "is not supported; send the body as it is");
  const query = request.query as object;
  const body = fieldsIn((request.body as Buffer | undefined)?.toString().trim() || "{}", operation);

  const refuseAny = (fields: readonly string[], within: object, complaint: string): void => {
    const field = fields.find((name) => Object.hasOwn(within, name));
    if (field !== undefined) throw new FieldError(field, complaint);
  };
  refuseAny(pathFieldsOf(operation), query, "belongs in the path, not in the query");
  refuseAny(pathFieldsOf(operation), body, "belongs in the path, not in the body");
  refuseAny(operation.secretFields ?? [], query, "belongs in the body, since addresses end up in logs");
  refuseAny(Object.keys(query), body, "is in both the query and the body");
  const headers = Object.entries(operation.http.headers ?? {}).flatMap(([field, name]) =>
    request.headers[name] ? [[field, request.headers[name]]] : [],
  );
  return { ...query, ...body, ...Object.fromEntries(headers), ...(request.params as object) };
}

function fieldsIn(body: string, { takesJson }: Route): object {
  if (body !== "{}" && !takesJson)
    throw new FieldError("body", "must be empty; this operation's fields go in the query");
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(body));
  } catch {
    // The parser's own message would repeat part of the body, which may be a password.
    throw new FieldError("body", "must be a JSON object");
  }
}

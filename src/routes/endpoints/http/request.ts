// Reading what was sent to a mounted path.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { HttpSourceSettings } from "../../../config/routes/http-schema.ts";
import { answerProblem } from "../../../http/answers.ts";
import { BrokerError } from "../../../message/errors.ts";
import { decodeIfUtf8 } from "../../../message/text.ts";

const MAX_ID_LENGTH = 255;

export function queryOf({ url = "" }: IncomingMessage): URLSearchParams {
  return new URLSearchParams(url.replace(/^[^?]*/, ""));
}

export function propertiesIn(request: IncomingMessage, chosen: NonNullable<HttpSourceSettings["properties"]>) {
  const parameters = queryOf(request);
  const entries = Object.entries(chosen).map(([name, { header, query = "" }]) => {
    return [name, header === undefined ? (parameters.get(query) ?? undefined) : headerIn(request, header)] as const;
  });
  return Object.fromEntries(entries);
}

/** The specification of `Idempotency-Key` puts it in quotes, and most senders do not. */
export function idIn(request: IncomingMessage, header: string): string | undefined {
  const id = headerIn(request, header)?.replace(/^"(.*)"$/, "$1");
  if (id !== undefined && id.length > MAX_ID_LENGTH) {
    throw new BrokerError("INVALID_ARGUMENT", `The header ${header} may have at most ${MAX_ID_LENGTH} characters.`);
  }
  return id || undefined;
}

export function refuseMethod(response: ServerResponse, allowed: string): void {
  response.setHeader("allow", allowed);
  answerProblem(
    response,
    new BrokerError("INVALID_ARGUMENT", `This path takes ${allowed}, not ${response.req.method}.`),
    405,
  );
}

/** Node gives each byte as a character. */
function headerIn({ headers }: IncomingMessage, name: string): string | undefined {
  const raw = headers[name.toLowerCase()]?.toString();
  return raw && (decodeIfUtf8(Buffer.from(raw, "latin1")) ?? raw);
}

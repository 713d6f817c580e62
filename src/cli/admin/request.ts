import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { API_ROOT, type Operation, PATH_FIELD, pathFieldsOf } from "../../admin/operation.ts";
import { PORTS, parseAddress } from "../../client/transport/endpoint.ts";
import { explainTlsFailure, HUNG_UP_ON_CERTIFICATE } from "../../client/transport/failures.ts";
import { BrokerError, type ErrorCode } from "../../message/errors.ts";
import { type BrokerFlags, DEFAULT_URL, START_ADVICE } from "../messaging/flags.ts";
import { readTlsFiles } from "../messaging/tls-files.ts";
import { harmless, type Row } from "./text.ts";

const ANSWER_DEADLINE_MS = 300_000;
/** Every listener speaks HTTP, so a scheme only says whether to use TLS, and which port is meant when none is given. */
const SCHEMES = { ...PORTS, "http:": 80, "https:": 443 };

export type Fields = Record<string, unknown>;
type Address = Awaited<ReturnType<typeof addressOf>>;

/** Asks the broker at `--url` to perform the operation. A refusal is thrown as the broker's own error. */
export async function request(broker: BrokerFlags, operation: Operation, fields: Fields): Promise<Row> {
  const address = await addressOf(broker);
  const vhost = fields.vhost ?? ("vhost" in operation.input.shape ? address.vhost : undefined);
  const response = await answerTo(address, operation, { ...fields, vhost });
  return JSON.parse(await textOf(address, response));
}

/** The same, for an operation whose answer is streamed. */
export async function* download(
  broker: BrokerFlags,
  operation: Operation,
  fields?: Fields,
): AsyncGenerator<Uint8Array> {
  const address = await addressOf(broker);
  const response = await answerTo(
    address,
    operation,
    fields ? { ...fields, vhost: fields.vhost ?? address.vhost } : {},
  );
  try {
    yield* response;
  } catch (cause) {
    // What came last may say why.
    for (let rest = response.read(); rest; rest = response.read()) yield rest;
    throw new BrokerError("CONNECTION_FAILED", `The answer from ${address.description} broke off.`, { cause });
  }
}

async function answerTo(address: Address, operation: Operation, fields: Fields): Promise<IncomingMessage> {
  const response = await exchange(address, operation, fields).catch((cause) => {
    throw unreachable(address, cause);
  });
  const { statusCode: status, headers } = response;
  const type = headers["content-type"] ?? "";
  if ((status === 200 || status === 202) && type.startsWith(operation.downloadType ?? "application/json"))
    return response;
  const body = await textOf(address, response);
  if (!type.startsWith("application/problem+json")) {
    throw new BrokerError("PROTOCOL_ERROR", `The answer (HTTP ${status}) from port ${address.port} is not Posthorn's.`);
  }
  const { code, detail } = JSON.parse(body) as { code: ErrorCode; detail: string };
  throw new BrokerError(code, String(detail).split("\n").map(harmless).join("\n"));
}

function textOf(address: Address, response: IncomingMessage): Promise<string> {
  return text(response).catch((cause) => {
    throw unreachable(address, cause);
  });
}

async function addressOf(broker: BrokerFlags) {
  const tls = await readTlsFiles(broker);
  return { ...parseAddress(broker.url || DEFAULT_URL, tls, SCHEMES), tls };
}

function layOut(operation: Operation, fields: Fields): { path: string; body?: string } {
  const inPath = pathFieldsOf(operation);
  const others = Object.entries(fields).filter(([field, value]) => value !== undefined && !inPath.includes(field));
  const fill = (_: string, field: string): string => encodeURIComponent(String(fields[field] ?? ""));
  const path = API_ROOT + operation.http.path.replace(PATH_FIELD, fill);
  if (operation.takesJson) return { path, body: JSON.stringify(Object.fromEntries(others)) };
  return {
    path: `${path}?${new URLSearchParams(others.map(([field, value]): [string, string] => [field, String(value)]))}`,
  };
}

// Not fetch, which refuses some ports, and would take a queue named ".." for a step up the path.
async function exchange({ host, port, login, secure, tls }: Address, operation: Operation, fields: Fields) {
  const { method } = operation.http;
  const { path, body } = layOut(operation, fields);
  const auth = login && `${login.user}:${login.password}`;
  // The deadline is for silence, since a download may take any time.
  const silence = new AbortController();
  const options = { host, port, method, path, auth, signal: silence.signal, timeout: ANSWER_DEADLINE_MS, agent: false };
  const sent = secure ? (await import("node:https")).request({ ...options, ...tls }) : httpRequest(options);
  if (body !== undefined)
    sent.setHeader("content-type", "application/json").setHeader("content-length", Buffer.byteLength(body));
  sent.end(body);
  sent.on("timeout", () => silence.abort());
  const [response] = (await once(sent, "response")) as [IncomingMessage];
  // From here on, a failure also ends the response, and is reported through that.
  sent.on("error", () => {});
  return response;
}

function unreachable({ description, tls }: Address, cause: NodeJS.ErrnoException): BrokerError {
  const reasons: Record<string, string> = {
    ECONNREFUSED: `nothing is listening there. ${START_ADVICE}`,
    ECONNRESET: `${tls?.cert ? HUNG_UP_ON_CERTIFICATE : "it hung up"}. If its listener has a list of protocols, http must be among them.`,
    ABORT_ERR: `it did not answer within ${ANSWER_DEADLINE_MS / 1000} seconds.`,
  };
  const reason = reasons[cause.code ?? ""] ?? `${explainTlsFailure(cause) ?? cause.message}.`;
  return new BrokerError("CONNECTION_FAILED", `Cannot reach ${description}: ${reason}`, { cause });
}

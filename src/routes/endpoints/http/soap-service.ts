import type { ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { answer } from "../../../http/answers.ts";
import { BrokerError, type ErrorCode } from "../../../message/errors.ts";
import type { Message } from "../../../message/message.ts";
import { contentOf } from "../../content.ts";
import { RouteFailure } from "../../failure.ts";
import type { Draft } from "../endpoint.ts";
import { parseMediaType } from "./payload.ts";
import { envelopeAround, faultElement, SOAP_TYPES, type SoapReader, XML_TYPE } from "./soap.ts";
import type { Fault, Reading, SoapVersion } from "./soap-worker.ts";

const ACTION_PROPERTY = "soapAction";

/** The other refusals, such as of a login or for lack of room, are HTTP's, so that a client can act on their status. */
const FAULT_CODES: Partial<Record<ErrorCode, string>> = {
  INVALID_MESSAGE: "Sender",
  REQUEST_FAILED: "Receiver",
  TIMEOUT: "Receiver",
};

/** Takes the message out of its envelope, and answers in the same version. `submit` gives a reply, or only an id. */
export async function serveSoap(
  response: ServerResponse,
  post: Draft & { readonly body: AsyncIterable<Uint8Array> },
  reader: SoapReader,
  submit: (draft: Draft) => Promise<Message | string>,
): Promise<void> {
  const type = parseMediaType(post.contentType);
  const reading = await reader.envelope({ body: await buffer(post.body), contentType: post.contentType });
  const { element, flaw, version = type?.essence === SOAP_TYPES["1.2"] ? "1.2" : "1.1" } = reading;
  const answerFault = (fault: Fault) => respond(response, version, { element: faultElement(fault, version), fault });
  if (flaw || element === undefined) {
    const { code, reason } = flaw ?? { code: "Sender", reason: "its Body is empty" };
    return answerFault({ code, reason: `The request was refused because ${reason}.` });
  }

  const action = type?.params.get("action") ?? response.req.headers.soapaction?.toString().replace(/^"(.*)"$/, "$1");
  const properties = { ...post.properties, [ACTION_PROPERTY]: action || undefined };
  try {
    const outcome = await submit({ ...post, body: element, contentType: XML_TYPE, properties });
    if (typeof outcome === "string") response.writeHead(202, { "content-length": 0 }).end();
    else respond(response, version, await readReply(outcome, reader));
  } catch (error) {
    const code = error instanceof BrokerError ? FAULT_CODES[error.code] : error instanceof RouteFailure && "Receiver";
    if (!code) throw error;
    answerFault({ code, reason: (error as Error).message });
  }
}

async function readReply(reply: Message, reader: SoapReader): Promise<Reading> {
  const content = await contentOf(reply);
  const reading = content.body.length === 0 ? {} : await reader.document(content);
  if (reading.flaw) throw new RouteFailure(`The route's reply cannot be sent because ${reading.flaw.reason}.`);
  return reading;
}

function respond(response: ServerResponse, version: SoapVersion, { element = "", fault }: Reading): void {
  const faultStatus = version === "1.2" && fault?.code === "Sender" ? 400 : 500;
  answer(response, fault ? faultStatus : 200, SOAP_TYPES[version], envelopeAround(element, version));
}

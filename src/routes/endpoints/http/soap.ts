import { BrokerError } from "../../../message/errors.ts";
import { BoundedWorker } from "../../../system/bounded-worker.ts";
import type { Content } from "../../content.ts";
import { parseMediaType } from "./payload.ts";
import {
  ENVELOPE_NAMESPACES,
  type Fault,
  type Question,
  type Reading,
  SOAP_PROGRAM,
  type SoapVersion,
} from "./soap-worker.ts";

export const MAX_SOAP_BYTES = 16 * 2 ** 20;
export const XML_TYPE = "application/xml";
export const SOAP_TYPES: Readonly<Record<SoapVersion, string>> = { "1.1": "text/xml", "1.2": "application/soap+xml" };

const NAMES_IN_1_1: Readonly<Record<string, string>> = { Sender: "Client", Receiver: "Server" };

/** Parses in a worker, which ends with the route. */
export class SoapReader {
  readonly #worker = BoundedWorker.running(SOAP_PROGRAM, { timeMs: 10_000, memoryBytes: 512 * 2 ** 20 });
  readonly #signal: AbortSignal;

  constructor(signal: AbortSignal) {
    this.#signal = signal;
    signal.addEventListener("abort", () => void this.#worker.close());
  }

  envelope(content: Content): Promise<Reading> {
    return this.#read(content, true);
  }

  /** Makes a document fit to stand in an envelope. */
  document(content: Content): Promise<Reading> {
    return this.#read(content, false);
  }

  async #read({ body, contentType }: Content, isEnvelope: boolean): Promise<Reading> {
    const flawed = (reason: string): Reading => ({ flaw: { code: "Sender", reason } });
    if (body.length === 0) return flawed("it is empty");
    if (body.length > MAX_SOAP_BYTES) return flawed(`it is larger than the limit of ${MAX_SOAP_BYTES} bytes`);
    const named = parseMediaType(contentType)?.params.get("charset")?.toLowerCase();
    // That name leaves the order of the bytes to the document.
    const charset = named === "utf-16" ? undefined : named;
    // A view would take all of the buffer behind it to the worker.
    const question: Question = { xml: typeof body === "string" ? body : new Uint8Array(body), charset, isEnvelope };
    try {
      return await this.#worker.ask(question);
    } catch (error) {
      this.#signal.throwIfAborted();
      if (error instanceof BrokerError && error.code === "LIMIT_EXCEEDED") return flawed(error.message);
      throw error;
    }
  }
}

export function envelopeAround(element: string, version: SoapVersion): string {
  return (
    `<?xml version="1.0" encoding="utf-8"?><soap:Envelope xmlns:soap="${ENVELOPE_NAMESPACES[version]}">` +
    `<soap:Body>${element}</soap:Body></soap:Envelope>`
  );
}

/** The code is given by its name in SOAP 1.2. */
export function faultElement({ code, reason }: Fault, version: SoapVersion): string {
  const text = escaped(reason);
  const parts =
    version === "1.1"
      ? `<faultcode>soap:${NAMES_IN_1_1[code] ?? code}</faultcode><faultstring>${text}</faultstring>`
      : `<soap:Code><soap:Value>soap:${code}</soap:Value></soap:Code>` +
        `<soap:Reason><soap:Text xml:lang="en">${text}</soap:Text></soap:Reason>`;
  return `<soap:Fault>${parts}</soap:Fault>`;
}

/** Any other says that the same message would fail again. SOAP 1.1 refines a code after a dot. */
export function isReceiversFault({ code }: Fault): boolean {
  return /^(?:Server|Receiver)(?:\.|$)/.test(code);
}

function escaped(text: string): string {
  return text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`).replace(/[^\t\n\r -\uFFFD]/g, "\uFFFD");
}

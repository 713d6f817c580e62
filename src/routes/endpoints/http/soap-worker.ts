import type * as Libxml2 from "libxml2-wasm";
import type { WorkerProgram } from "../../../system/worker-program.ts";

export type SoapVersion = "1.1" | "1.2";

export const ENVELOPE_NAMESPACES: Readonly<Record<SoapVersion, string>> = {
  "1.1": "http://schemas.xmlsoap.org/soap/envelope/",
  "1.2": "http://www.w3.org/2003/05/soap-envelope",
};

export interface Fault {
  /** Without its prefix. */
  readonly code: string;
  readonly reason: string;
}

export interface Question {
  readonly xml: string | Uint8Array;
  /** Of bytes. Without it, the document says. */
  readonly charset?: string | undefined;
  readonly isEnvelope: boolean;
}

export interface Reading {
  readonly version?: SoapVersion | undefined;
  /** The root, or the element in an envelope's body, with every namespace that is in scope there. */
  readonly element?: string | undefined;
  /** If that element is one. */
  readonly fault?: Fault | undefined;
  /** Why the document is of no use, worded to follow "because". */
  readonly flaw?: Fault | undefined;
}

export const SOAP_PROGRAM: WorkerProgram<typeof ENVELOPE_NAMESPACES, Question, Reading> = {
  libraries: ["libxml2-wasm"],
  data: ENVELOPE_NAMESPACES,
  setUp: async (load, namespaces) => {
    const { XmlDocument, XmlParseError, ParseOption } = (await load("libxml2-wasm")) as typeof Libxml2;
    const option =
      ParseOption.XML_PARSE_NOENT |
      ParseOption.XML_PARSE_NO_XXE |
      ParseOption.XML_PARSE_NONET |
      ParseOption.XML_PARSE_NOCDATA;
    const FOR_US = ". = '' or contains(., '/next') or contains(., '/ultimateReceiver')";
    const MANDATORY_HEADER = `s:Header/*[@s:mustUnderstand[normalize-space() = '1' or normalize-space() = 'true']]
      [not((@s:actor | @s:role)[not(${FOR_US})])]`;

    const flawed = (reason: string, code = "Sender"): Reading => ({ flaw: { code, reason } });
    const versionOf = ({ namespaceUri }: Libxml2.XmlElement) =>
      (["1.1", "1.2"] as const).find((version) => namespaces[version] === namespaceUri);

    function readElement(element: Libxml2.XmlElement): Reading {
      const own = element.nsDeclarations;
      // Unused ones too, since a value such as xsi:type="xsd:int" may need them.
      for (const [prefix, uri] of Object.entries(element.namespaces)) {
        if (uri && !Object.hasOwn(own, prefix)) element.addNsDeclaration(uri, prefix || undefined);
      }
      const version = element.name === "Fault" ? versionOf(element) : undefined;
      const textAt = (path: string) => element.get(path, { s: element.namespaceUri })?.content.trim() ?? "";
      const fault = version && {
        code: textAt("*[local-name() = 'faultcode'] | s:Code/s:Value").replace(/^[^:]*:/, ""),
        reason: textAt("*[local-name() = 'faultstring'] | s:Reason/s:Text"),
      };
      return { element: element.toString({ format: false, encoding: "utf-8" }), fault };
    }

    function readEnvelope(envelope: Libxml2.XmlElement): Reading {
      const prefixes = { s: envelope.namespaceUri };
      const header = envelope.get(MANDATORY_HEADER, prefixes) as Libxml2.XmlElement | null;
      if (header) return flawed(`its header ${header.name} must be understood, and is not`, "MustUnderstand");
      if (envelope.eval("count(s:Body)", prefixes) !== 1) return flawed("it must have one Body");
      if (envelope.get("s:Body/*[2]", prefixes)) return flawed("its Body has more than one element");
      const element = envelope.get("s:Body/*", prefixes) as Libxml2.XmlElement | null;
      return element ? readElement(element) : {};
    }

    function read(document: Libxml2.XmlDocument, isEnvelope: boolean): Reading {
      const { root } = document;
      if (!isEnvelope) return readElement(root);
      if (root.name !== "Envelope") return flawed("it is not a SOAP envelope");
      const version = versionOf(root);
      if (version === undefined) return flawed("its namespace is not that of SOAP 1.1 or 1.2", "VersionMismatch");
      return { version, ...(document.dtd ? flawed("SOAP allows no DOCTYPE") : readEnvelope(root)) };
    }

    return ({ xml, charset, isEnvelope }) => {
      let document: Libxml2.XmlDocument | undefined;
      try {
        // Text has been decoded already, whatever encoding it declares.
        if (typeof xml === "string") document = XmlDocument.fromString(xml, { option, encoding: "utf-8" });
        else document = XmlDocument.fromBuffer(xml, { option, encoding: charset });
        return read(document, isEnvelope);
      } catch (error) {
        if (!(error instanceof XmlParseError)) throw error;
        const [first] = error.details;
        return flawed(`it is not XML${first ? ` (line ${first.line}: ${first.message.trim().slice(0, 200)})` : ""}`);
      } finally {
        document?.dispose();
      }
    };
  },
};

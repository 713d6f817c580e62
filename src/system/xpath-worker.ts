import type * as Libxml2 from "libxml2-wasm";
import type { WorkerProgram } from "./worker-program.ts";

export interface Question {
  readonly expression: string;
  readonly xml: string | Uint8Array;
}

export const XPATH_PROGRAM: WorkerProgram<undefined, Question, boolean> = {
  libraries: ["libxml2-wasm"],
  data: undefined,
  setUp: async (load) => {
    const { XmlDocument, XmlParseError, ParseOption } = (await load("libxml2-wasm")) as typeof Libxml2;
    // Entities that the document defines are replaced, within libxml2's bound on expansion. Nothing else is read.
    const option =
      ParseOption.XML_PARSE_NOENT |
      ParseOption.XML_PARSE_NO_XXE |
      ParseOption.XML_PARSE_NONET |
      ParseOption.XML_PARSE_NOCDATA;

    return ({ expression, xml }) => {
      let document: Libxml2.XmlDocument | undefined;
      try {
        // Text has been decoded already, whatever encoding it declares.
        if (typeof xml === "string") document = XmlDocument.fromString(xml, { option, encoding: "utf-8" });
        else document = XmlDocument.fromBuffer(xml, { option });
        // The library starts from the root element, and ActiveMQ from the document above it.
        return document.eval(`boolean(/self::node()[boolean(${expression})])`) === true;
      } catch (error) {
        if (error instanceof XmlParseError) return false;
        throw error;
      } finally {
        document?.dispose();
      }
    };
  },
};

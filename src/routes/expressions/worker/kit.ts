import type * as Encoding from "@exodus/bytes/encoding.js";
import type { StepLimits } from "../limits.ts";
import type { Kit } from "./tasks.ts";

export function makeKit(load: Kit["load"], limits: StepLimits): Kit {
  // Node 20's own decoder reads Windows-1252 as Latin-1, which loses the euro sign.
  let decoders: typeof Encoding | undefined;

  return {
    load,

    async textOf({ body, contentType }, encoding, advice = "Give its charset in its content type.") {
      if (typeof body === "string") return body.replace(/^\uFEFF/, "");
      decoders ??= (await load("@exodus/bytes/encoding.js")) as typeof Encoding;
      const charset = /;\s*charset="?([\w.:-]+)/i.exec(contentType ?? "")?.[1];
      const name = decoders.getBOMEncoding(body) ?? encoding ?? charset ?? "utf-8";
      try {
        return new decoders.TextDecoder(name, { fatal: true }).decode(body);
      } catch {
        throw new Error(`Its body cannot be read as ${name.toUpperCase()} text. ${advice}`);
      }
    },

    collect() {
      const bodies: string[] = [];
      let characters = 0;
      function add(body: string): void {
        characters += body.length;
        if (bodies.length === limits.parts) throw new Error(`It has more than ${limits.parts} parts.`);
        if (characters > limits.resultCharacters) {
          throw new Error(`The result has more than ${limits.resultCharacters} characters.`);
        }
        bodies.push(body);
      }
      return { bodies, add };
    },
  };
}

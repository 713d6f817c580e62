import type * as z from "zod";
import { choice, section, text } from "./fields.ts";

export const tlsSettings = section({
  cert: text.meta({
    byDefault: "no TLS",
    description: "A PEM file with the broker's certificate, followed by any intermediate ones.",
  }),
  key: text.meta({ byDefault: "required with `cert`", description: "A PEM file with its private key." }),
  passphrase: text.optional().meta({ secret: true, byDefault: "none", description: "For a key that is encrypted." }),
  ca: text
    .optional()
    .meta({ byDefault: "none", description: "A PEM file with the authorities that sign clients' certificates." }),
  clientCertificates: choice(["optional", "required"])
    .optional()
    .meta({ byDefault: "with `ca`, `optional`", description: "Whether a client must show a certificate." }),
  minVersion: choice(["TLSv1.2", "TLSv1.3"]).default("TLSv1.2").describe("The oldest version that a client may use."),
}).refine(({ ca, clientCertificates }) => ca !== undefined || clientCertificates === undefined, {
  path: ["clientCertificates"],
  error: "needs ca beside it, to say who signs those certificates",
});

/** For a connection that this broker opens. */
export const dialTlsSettings = section({
  ca: text.optional().meta({
    isPath: true,
    byDefault: "those that Node trusts",
    description: "A PEM file with the authorities that sign the other side's certificate.",
  }),
  cert: text.optional().meta({ isPath: true, byDefault: "none", description: "A PEM file with a client certificate." }),
  key: text
    .optional()
    .meta({ isPath: true, byDefault: "required with `cert`", description: "A PEM file with its private key." }),
  passphrase: text.optional().meta({ secret: true, byDefault: "none", description: "For a key that is encrypted." }),
  serverName: text.optional().meta({ byDefault: "the URL's host", description: "The name that its certificate has." }),
}).refine(({ cert, key }) => (cert === undefined) === (key === undefined), "needs both cert and key, or neither");

export type TlsSettings = z.output<typeof tlsSettings>;

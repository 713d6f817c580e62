import { quote } from "../message/errors.ts";
import { text } from "./fields.ts";

const ORIGIN = /^[a-z][a-z\d+.-]*:\/\/[^\s/?#*@\\]+\/?$/i;

/** An origin as it is copied from an address bar, which becomes the spelling that browsers send. */
export const origin = text
  .transform((written, context) => {
    if (written === "*") return written;
    if (ORIGIN.test(written) && URL.canParse(written)) {
      const { protocol, host } = new URL(written);
      return `${protocol}//${host}`.toLowerCase();
    }
    context.addIssue(`must be "*" or an origin with no path, such as "https://app.example.com", not ${quote(written)}`);
    return written;
  })
  .meta({ values: "origins, or `*`" });

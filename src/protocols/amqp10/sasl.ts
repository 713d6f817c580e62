import { decodeText } from "../../message/text.ts";

export function mechanisms(certificateIsLogin: boolean): string[] {
  return [...(certificateIsLogin ? ["EXTERNAL"] : []), "PLAIN", "ANONYMOUS"];
}

export interface Credentials {
  readonly user?: string;
  readonly password?: string;
}

/** `undefined` for a response that makes no sense. */
export function readCredentials(mechanism: string, response: Uint8Array | undefined): Credentials | undefined {
  if (mechanism === "ANONYMOUS") return {};
  // RFC 4422, appendix A: the response says who to act as, if the client cares.
  if (mechanism === "EXTERNAL") return response?.length ? { user: decodeText(response) } : {};
  if (mechanism !== "PLAIN" || response === undefined) return undefined;
  // RFC 4616: who to act as, the user and the password, with a NUL between them. Nobody may act as another.
  const [actAs, user, password, ...excess] = decodeText(response).split("\0");
  if (password === undefined || excess.length > 0 || (actAs !== "" && actAs !== user)) return undefined;
  return user === "" ? {} : { user, password };
}

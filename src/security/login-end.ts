import type { Authority, Client } from "./client-access.ts";
import { LoginRefused } from "./login-source.ts";
import type { Identity } from "./logins.ts";

export type Terms = Pick<Authority, "rules" | "users" | "checksLogins">;

/** Why a client that gave no login may stay no longer, if that is so. */
export function whyAnonymityEnded(place: Client["place"], { rules, checksLogins }: Terms): LoginRefused | undefined {
  const mayStay = place === "own" || rules.settings.allowAnonymous || (place === "local" && !checksLogins);
  return mayStay ? undefined : new LoginRefused("it gave no login", "This broker now needs a login.");
}

/** Why a login that was good counts no longer, if that is so. */
export function whyLoginEnded(identity: Identity, { rules, users }: Terms, now: number): LoginRefused | undefined {
  if ((identity.expiresAt ?? Number.POSITIVE_INFINITY) <= now) {
    return new LoginRefused("it has expired", "The login has expired.");
  }
  const source = rules.order.find((name) => name === identity.source);
  if (source !== undefined && rules.sources[source]?.terms !== identity.terms) {
    return new LoginRefused(`the settings of ${source} have changed`, "The login is no longer valid.");
  }
  const isStillGood = source !== undefined && identity.isStillGood?.(users) !== false;
  return isStillGood ? undefined : new LoginRefused("its user has changed", "The login is no longer valid.");
}

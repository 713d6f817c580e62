import { type CryptoKey, createRemoteJWKSet, errors, type JWSHeaderParameters } from "jose";
import type { JwtSettings } from "../../config/login-schema.ts";
import { quote } from "../../message/errors.ts";
import { LoginRefused } from "../login-source.ts";
import { faultInIssuerUrl } from "./issuer-url.ts";

const TIMEOUT_MS = 5000;
/** A token with an unknown key fetches the keys again, but no more often than the cool-down. */
const FETCHING = { timeoutDuration: TIMEOUT_MS, cooldownDuration: 30_000, cacheMaxAge: 600_000 };

/** The keys that an issuer publishes. */
export class IssuerKeys {
  readonly #settings: JwtSettings;
  #finding: Promise<ReturnType<typeof createRemoteJWKSet>> | undefined;

  constructor(settings: JwtSettings) {
    this.#settings = settings;
  }

  async keyFor(header: JWSHeaderParameters): Promise<CryptoKey> {
    try {
      this.#finding ??= this.#find().catch((error) => {
        this.#finding = undefined;
        throw error;
      });
      return await (await this.#finding)(header);
    } catch (error) {
      if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys) {
        throw new LoginRefused("the token does not name one of the issuer's keys", "The token is not valid.");
      }
      // All that fetch says itself is that it failed.
      const { message } = ((error as Error).cause ?? error) as Error;
      throw new Error(`The keys of ${this.#settings.issuer} could not be fetched: ${message}`);
    }
  }

  async #find() {
    const { jwksUrl, issuer } = this.#settings;
    return createRemoteJWKSet(new URL(jwksUrl ?? (await discoverKeys(issuer))), FETCHING);
  }
}

/** OpenID Connect Discovery 1.0, section 4. */
async function discoverKeys(issuer: string): Promise<string> {
  const address = `${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  const response = await fetch(address, { redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) });
  const body = await response.text();
  if (response.status !== 200) throw new Error(`${address} answered with status ${response.status}.`);
  const found = JSON.parse(body) as { issuer?: unknown; jwks_uri?: unknown };
  if (found.issuer !== issuer)
    throw new Error(`It calls itself ${quote(String(found.issuer))}; the two must be equal.`);
  const fault = faultInIssuerUrl(String(found.jwks_uri));
  if (fault !== undefined) throw new Error(`Its jwks_uri ${fault}.`);
  return String(found.jwks_uri);
}

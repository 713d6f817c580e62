import type { KeyObject } from "node:crypto";
import { decodeProtectedHeader, errors, type JWSHeaderParameters, type JWTPayload, jwtVerify } from "jose";
import { type JwtSettings, KEY_ALGORITHMS } from "../../config/login-schema.ts";
import { type Attempt, LoginRefused, type LoginSource, type Vouched } from "../login-source.ts";
import { IssuerKeys } from "./issuer-keys.ts";
import { Turns } from "./turns.ts";

const MAX_TOKEN_LENGTH = 64 * 1024;
/** For an issuer whose clock is ahead. Expiry is held to the second by `Logins`. */
const CLOCK_TOLERANCE_SECONDS = 60;
/** OAuth writes these as one string, with spaces between the names. */
const SCOPE_CLAIMS = ["scope", "scp"];

/** Takes a signed token in place of a password. The token names the user, so a name beside it is ignored. */
export class JwtLogins implements LoginSource {
  readonly #settings: JwtSettings;
  readonly #algorithms: string[];
  readonly #keys: KeyObject | IssuerKeys;
  // Signatures are checked in the thread pool that the journal writes through.
  readonly #turns = new Turns(1);

  constructor(settings: JwtSettings, key: KeyObject | undefined) {
    this.#settings = settings;
    this.#algorithms = [...(settings.algorithms ?? (settings.secret === undefined ? KEY_ALGORITHMS : ["HS256"]))];
    this.#keys = key ?? new IssuerKeys(settings);
  }

  async check({ password = "", now, hasLeft }: Attempt): Promise<Vouched | undefined> {
    const token = password.trim();
    const header = headerOf(token);
    if (header?.alg === undefined) return undefined;
    if (!this.#algorithms.includes(header.alg)) throw refusal("the token's algorithm is not allowed");

    const { issuer, audience, userClaim, groupsClaim } = this.#settings;
    const key = this.#keys instanceof IssuerKeys ? await this.#keys.keyFor(header) : this.#keys;
    const checks = {
      issuer,
      audience: [...audience],
      algorithms: this.#algorithms,
      requiredClaims: ["exp"],
      currentDate: new Date(now),
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
    };
    const { payload } = await this.#turns.take(hasLeft, () => jwtVerify(token, key, checks).catch(refuse));
    const name = claimIn(payload, userClaim);
    if (typeof name !== "string") throw refusal(`the token has no text in its claim ${userClaim}`);
    return { name, groups: groupsIn(payload, groupsClaim), expiresAt: (payload.exp as number) * 1000 };
  }
}

/** `undefined` for what is no token, and so may be a password. */
function headerOf(token: string): JWSHeaderParameters | undefined {
  if (token.length > MAX_TOKEN_LENGTH) throw refusal(`a token may have at most ${MAX_TOKEN_LENGTH} characters`);
  try {
    return decodeProtectedHeader(token);
  } catch {
    return undefined;
  }
}

/** A claim's own name may have dots, as a URL does, so the whole is tried first. */
function claimIn(payload: JWTPayload, path: string): unknown {
  if (Object.hasOwn(payload, path)) return payload[path];
  return path.split(".").reduce<unknown>((outer, name) => (outer as JWTPayload | undefined)?.[name], payload);
}

function groupsIn(payload: JWTPayload, claim: string): string[] {
  const value = claimIn(payload, claim);
  if (typeof value === "string" && SCOPE_CLAIMS.includes(claim)) return value.split(" ");
  return [value].flat().filter((group) => typeof group === "string");
}

// In our own words, so that nothing of the token is recorded.
function refuse(error: unknown): never {
  if (error instanceof errors.JWTExpired) throw new LoginRefused("it has expired", "The login has expired.");
  if (!(error instanceof errors.JWTClaimValidationFailed)) throw refusal("the token's signature or form is wrong");
  throw refusal(`the token's claim ${error.claim} is ${error.reason === "missing" ? "missing" : "wrong"}`);
}

function refusal(reason: string): LoginRefused {
  return new LoginRefused(reason, "The token is not valid.");
}

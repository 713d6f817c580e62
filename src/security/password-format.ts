// A hash is a PHC string: `$scrypt$ln=15,r=8,p=1$SALT$KEY`, the last two in base64 without padding.

const PREFIX = "$scrypt$";
const HASH = /^\$scrypt\$ln=(\d\d?),r=(\d\d?),p=(\d\d?)\$([A-Za-z\d+/]{11,128})\$([A-Za-z\d+/]{22,128})$/;
/** RabbitMQ's own text follows the prefix: in base64, a salt of 4 bytes and then the digest of it and the password. */
const RABBIT_HASH = /^\$rabbitmq-(sha256|sha512)\$([A-Za-z\d+/]+=?)$/;
const RABBIT_SALT_BYTES = 4;
const DIGEST_BYTES: Record<string, number> = { sha256: 32, sha512: 64 };
export const MAX_HASH_MEMORY_BYTES = 256 * 2 ** 20;

export interface ScryptHash {
  readonly cost: { readonly N: number; readonly r: number; readonly p: number };
  readonly salt: Buffer;
  readonly key: Buffer;
}

/** `undefined` for a password that is written as itself. */
export function parseHash(written: string): ScryptHash | undefined {
  const [, ln, r, p, salt, key] = HASH.exec(written) ?? [];
  if (salt === undefined || key === undefined) return undefined;
  const cost = { N: 2 ** Number(ln), r: Number(r), p: Number(p) };
  return { cost, salt: Buffer.from(salt, "base64"), key: Buffer.from(key, "base64") };
}

export function formatHash({ cost: { N, r, p }, salt, key }: ScryptHash): string {
  const base64 = (bytes: Buffer): string => bytes.toString("base64").replace(/=+$/, "");
  return `${PREFIX}ln=${Math.log2(N)},r=${r},p=${p}$${base64(salt)}$${base64(key)}`;
}

export function parseRabbitHash(written: string): { algorithm: string; salt: Buffer; digest: Buffer } | undefined {
  const [, algorithm = "", base64 = ""] = RABBIT_HASH.exec(written) ?? [];
  const bytes = Buffer.from(base64, "base64");
  const [salt, digest] = [bytes.subarray(0, RABBIT_SALT_BYTES), bytes.subarray(RABBIT_SALT_BYTES)];
  return digest.length === DIGEST_BYTES[algorithm] ? { algorithm, salt, digest } : undefined;
}

/** `undefined` unless it is a whole hash of a known algorithm. Where none is named, its length tells. */
export function formatRabbitHash(base64: string, algorithm: string | undefined): string | undefined {
  const algorithms = algorithm === undefined ? Object.keys(DIGEST_BYTES) : [algorithm];
  return algorithms.map((name) => `$rabbitmq-${name}$${base64}`).find(parseRabbitHash);
}

/** A hash that was cut short must not become a password that anyone who sees the file could use. */
export function faultInPassword(written: string): string | undefined {
  if (parseRabbitHash(written) !== undefined) return undefined;
  const cost = parseHash(written)?.cost;
  if (cost === undefined) {
    const looksHashed = /^\$(?:scrypt|rabbitmq-\w*|argon2\w*|2[aby]|pbkdf2[\w-]*|[56])\$/.test(written);
    return looksHashed ? "looks like a hash, but is not a whole one from posthorn hash-password" : undefined;
  }
  const { N, r, p } = cost;
  const isUsable = N > 1 && r > 0 && p > 0 && N < 2 ** (16 * r) && 128 * N * r <= MAX_HASH_MEMORY_BYTES;
  return isUsable ? undefined : "is a hash whose costs are 0, or need more than 256 MiB";
}

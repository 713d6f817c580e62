// A hash is a PHC string: `$scrypt$ln=15,r=8,p=1$SALT$KEY`, the last two in base64 without padding.

const PREFIX = "$scrypt$";
const HASH = /^\$scrypt\$ln=(\d\d?),r=(\d\d?),p=(\d\d?)\$([A-Za-z\d+/]{11,128})\$([A-Za-z\d+/]{22,128})$/;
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

/** A hash that was cut short must not become a password that anyone who sees the file could use. */
export function faultInPassword(written: string): string | undefined {
  const cost = parseHash(written)?.cost;
  if (cost === undefined) {
    const looksHashed = /^\$(?:scrypt|argon2\w*|2[aby]|pbkdf2[\w-]*|[56])\$/.test(written);
    return looksHashed ? "looks like a hash, but is not a whole one from posthorn hash-password" : undefined;
  }
  const { N, r, p } = cost;
  const isUsable = N > 1 && r > 0 && p > 0 && N < 2 ** (16 * r) && 128 * N * r <= MAX_HASH_MEMORY_BYTES;
  return isUsable ? undefined : "is a hash whose costs are 0, or need more than 256 MiB";
}

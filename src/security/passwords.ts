import { createHash, createHmac, randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import { Deque } from "../message/deque.ts";
import { BrokerError } from "../message/errors.ts";
import { formatHash, MAX_HASH_MEMORY_BYTES, parseHash, parseRabbitHash, type ScryptHash } from "./password-format.ts";

const COST = { N: 2 ** 15, r: 8, p: 1 };
const SALT_BYTES = 16;
const KEY_BYTES = 32;
const MAX_WAITING_HASHES = 20_000;
const MAX_REMEMBERED = 100_000;

interface Job {
  /** Those who wait for it, each able to say whether its client has gone. */
  readonly askers: (() => boolean)[];
  readonly result: Promise<Buffer>;
}

/**
 * Hashes and checks passwords, one at a time: scrypt runs in the thread pool that the journal writes through.
 * A password that was right is remembered, under a key that ends with the process, so that it costs no second hash.
 */
export class Passwords {
  readonly #secret = randomBytes(KEY_BYTES);
  readonly #right = new Set<string>();
  /** By fingerprint, so that a fleet with one password needs one hash. */
  readonly #jobs = new Map<string, Job>();
  readonly #waiting = new Deque<() => Promise<void>>();
  #isWorking = false;

  async hash(password: string): Promise<string> {
    const blank = { cost: COST, salt: randomBytes(SALT_BYTES), key: Buffer.alloc(KEY_BYTES) };
    const key = await this.#derive(blank.salt.toString("hex"), password, blank, () => false);
    return formatHash({ ...blank, key });
  }

  /** `stored` is a hash, or the password itself. */
  async matches(password: string, stored: string, hasLeft: () => boolean): Promise<boolean> {
    const imported = parseRabbitHash(stored);
    if (imported !== undefined) {
      const digest = createHash(imported.algorithm).update(imported.salt).update(password).digest();
      // RabbitMQ lets nobody in with an empty password, even if that is what was hashed.
      return timingSafeEqual(digest, imported.digest) && password !== "";
    }
    const hash = parseHash(stored);
    if (hash === undefined) return timingSafeEqual(this.#digest(password), this.#digest(stored));
    const fingerprint = this.#digest(stored + password).toString("base64");
    if (this.#right.has(fingerprint)) return true;
    if (!timingSafeEqual(await this.#derive(fingerprint, password, hash, hasLeft), hash.key)) return false;
    if (this.#right.size === MAX_REMEMBERED) this.#right.clear();
    this.#right.add(fingerprint);
    return true;
  }

  #digest(text: string): Buffer {
    return createHmac("sha256", this.#secret).update(text).digest();
  }

  #derive(fingerprint: string, password: string, like: ScryptHash, hasLeft: () => boolean): Promise<Buffer> {
    const known = this.#jobs.get(fingerprint);
    known?.askers.push(hasLeft);
    if (known !== undefined) return known.result;
    if (this.#jobs.size >= MAX_WAITING_HASHES) {
      throw new BrokerError("NOT_READY", `${MAX_WAITING_HASHES} logins are waiting to be checked. Try again later.`);
    }
    const askers = [hasLeft];
    const result = new Promise<Buffer>((resolve, reject) => {
      this.#waiting.push(async () => {
        if (askers.every((isGone) => isGone())) reject(new BrokerError("CLOSED", "The client has gone."));
        else await deriveKey(password, like).then(resolve, reject);
        this.#jobs.delete(fingerprint);
      });
    });
    this.#jobs.set(fingerprint, { askers, result });
    if (!this.#isWorking) queueMicrotask(() => void this.#work());
    this.#isWorking = true;
    return result;
  }

  async #work(): Promise<void> {
    for (let job = this.#waiting.shift(); job; job = this.#waiting.shift()) await job();
    this.#isWorking = false;
  }
}

function deriveKey(password: string, { cost, salt, key }: ScryptHash): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const options = { ...cost, maxmem: 2 * MAX_HASH_MEMORY_BYTES };
    scrypt(password, salt, key.length, options, (error, derived) => (error ? reject(error) : resolve(derived)));
  });
}

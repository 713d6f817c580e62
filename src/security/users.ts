import type { UserSettings } from "../config/security-schema.ts";
import type { Store } from "../core/store.ts";
import { type Attempt, LoginRefused, type LoginSource, type Vouched } from "./login-source.ts";
import type { Passwords } from "./passwords.ts";

/** By name: the users that were made through the API. Their passwords are always hashes. */
export const USER_SPACE = "users";

/** The users of the configuration, and those in the store. Where both have a name, the configuration's counts. */
export class Users implements LoginSource {
  readonly #store: Store;
  readonly #passwords: Passwords;
  #configured: ReadonlyMap<string, UserSettings> = new Map();

  constructor(store: Store, passwords: Passwords) {
    this.#store = store;
    this.#passwords = passwords;
  }

  get isEmpty(): boolean {
    const [first] = this.all();
    return first === undefined;
  }

  /** As they would be with these in the configuration. */
  with(users: Readonly<Record<string, UserSettings>>): Users {
    const other = new Users(this.#store, this.#passwords);
    other.configure(users);
    return other;
  }

  configure(users: Readonly<Record<string, UserSettings>>): void {
    this.#configured = new Map(Object.entries(users));
  }

  isConfigured(name: string): boolean {
    return this.#configured.has(name);
  }

  *all(): Iterable<[name: string, user: UserSettings]> {
    yield* this.#configured;
    for (const [name, user] of this.#store.values(USER_SPACE)) {
      if (!this.isConfigured(name)) yield [name, user as UserSettings];
    }
  }

  find(name: string): UserSettings | undefined {
    return this.#configured.get(name) ?? (this.#store.get(USER_SPACE, name) as UserSettings | undefined);
  }

  /** `undefined` deletes it. `Security.refresh` then makes it count on live connections. */
  store(name: string, user: UserSettings | undefined): void {
    if (user === undefined) this.#store.delete(USER_SPACE, name);
    else this.#store.put(USER_SPACE, name, user);
  }

  async check({ user: name, password = "", hasLeft }: Attempt): Promise<Vouched | undefined> {
    const stored = name === undefined ? undefined : this.find(name)?.password;
    if (name === undefined || stored === undefined) return undefined;
    if (!(await this.#passwords.matches(password, stored, hasLeft))) throw new LoginRefused("the password is wrong");
    return { name, groups: [], isStillGood: (users) => users.find(name)?.password === stored };
  }
}

import { onTestFinished } from "vitest";
import { connect } from "../../src/client/index.ts";
import { http } from "../admin/support.ts";
import { startTestBroker } from "../support/index.ts";

export const login = (user: string) => ({ user, password: `${user}-secret` });

export const USERS = {
  alice: { password: "alice-secret", groups: ["sales"] },
  bob: { password: "bob-secret", groups: ["sales"] },
  root: { password: "root-secret", groups: ["admins"] },
};
export const ADMINS = { group: "admins", allow: "manage", on: "#" };

/** A broker with alice, bob and root, of whom only root may do anything beyond what `permissions` allows. */
export async function startGuarded(permissions = [], config = {}) {
  const broker = await startTestBroker({ users: USERS, permissions: [ADMINS, ...permissions], ...config });
  onTestFinished(() => broker.close());
  return broker;
}

export function urlFor(broker, { user, password }) {
  return `amqp://${encodeURIComponent(user)}:${encodeURIComponent(password)}@127.0.0.1:${broker.port}`;
}

export async function clientAs(broker, user) {
  const client = await connect(urlFor(broker, login(user)));
  onTestFinished(() => client.close());
  return client;
}

export function httpAs(broker, { user, password }, line: string, { body = undefined, headers = {} } = {}) {
  const authorization = user === undefined ? {} : { authorization: `Basic ${btoa(`${user}:${password}`)}` };
  return http(broker, line, { body, headers: { ...authorization, ...headers } });
}

/** What the broker's log has of the audit trail. */
export const audited = (broker) =>
  broker.logged.filter(({ message }) => message === "Audit").map(({ fields }) => fields);

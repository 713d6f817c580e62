// Each protocol's real client, reduced to what permissions are about. Topics are named with dots.
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { connectRhea } from "../amqp10/support/rhea-client.ts";
import { connect as connectAmqplib, openChannel } from "../amqp091/clients.ts";
import { openStream } from "../http/support.ts";
import { connectMqtt } from "../mqtt/clients.ts";
import { connectOpenWire, topic as openWireTopic } from "../openwire/client.ts";
import { connectStomp, Inbox } from "../stomp/clients.ts";
import { httpAs } from "./support.ts";

export interface Door {
  name: string;
  /** Rejects if the login is refused. */
  enter(
    broker: { port: number },
    login: { user?: string; password?: string },
  ): Promise<{
    /** Resolves at the confirm. `claim` is the user that the message itself says it is from. */
    send(topic: string, text: string, more?: { claim?: string; replyTo?: string }): Promise<unknown>;
    subscribe(pattern: string): Promise<Inbox<{ text: string; user: string | undefined }>>;
    /** Settles when the broker ends the connection or a subscription of it. */
    ended: Promise<unknown>;
  }>;
}

const amqp10: Door = {
  name: "AMQP 1.0",
  async enter(broker, { user, password }) {
    const client = await connectRhea(broker, user === undefined ? {} : { username: user, password });
    onTestFinished(client.drop);
    const ends = new Inbox();
    client.closed.then(ends.put);
    return {
      ended: ends.next(),
      async send(topic, body, { claim, replyTo } = {}) {
        const sender = await client.sender(`topic://${topic}`);
        return sender.send({ body, user_id: claim, reply_to: replyTo && `topic://${replyTo}` });
      },
      async subscribe(pattern) {
        const { link, detached } = await client.receiver(`topic://${pattern}`, { credit_window: 10 });
        const inbox = new Inbox();
        detached.then(ends.put);
        link.on("message", ({ message: { body, user_id } }) => {
          inbox.put({ text: String(body.content ?? body), user: user_id?.toString() });
        });
        return inbox;
      },
    };
  },
};

const amqp091: Door = {
  name: "AMQP 0-9-1",
  async enter(broker, { user = "", password = "" }) {
    const connection = await connectAmqplib(broker, { username: user, password });
    const ends = new Inbox();
    connection.on("close", ends.put);
    return {
      ended: ends.next(),
      async send(topic, text, { claim, replyTo } = {}) {
        const channel = await openChannel(connection);
        const refused = once(channel, "close").then(() => Promise.reject(new Error("The channel was closed.")));
        const options = { userId: claim, replyTo: replyTo && `amq.reply-to.topic.${replyTo}` };
        channel.publish("amq.topic", topic, Buffer.from(text), options);
        return Promise.race([refused, channel.waitForConfirms().catch(() => refused)]);
      },
      async subscribe(pattern) {
        const channel = await openChannel(connection);
        const { queue } = await channel.assertQueue("", { exclusive: true });
        await channel.bindQueue(queue, "amq.topic", pattern);
        const inbox = new Inbox();
        await channel.consume(queue, (message) => {
          if (message === null) ends.put("cancelled");
          else inbox.put({ text: String(message.content), user: message.properties.userId });
        });
        return inbox;
      },
    };
  },
};

const stomp: Door = {
  name: "STOMP",
  async enter(broker, { user, password }) {
    const client = await connectStomp(broker, {
      headers: user === undefined ? {} : { login: user, passcode: password },
    });
    onTestFinished(() => void client.socket.destroy());
    return {
      ended: client.error,
      send: (topic, text, { claim, replyTo } = {}) =>
        client.send(`/topic/${topic}`, text, {
          ...(claim && { JMSXUserID: claim }),
          ...(replyTo && { "reply-to": `/topic/${replyTo}` }),
        }),
      async subscribe(pattern) {
        const inbox = new Inbox();
        const put = ({ body, headers }) => inbox.put({ text: body, user: headers.JMSXUserID });
        await client.receipted((receipt) => client.client.subscribe(`/topic/${pattern}`, put, receipt));
        return inbox;
      },
    };
  },
};

const inMqtt = (name: string) => name.replaceAll(".", "/").replaceAll("*", "+");

const mqtt: Door = {
  name: "MQTT",
  async enter(broker, { user, password }) {
    const client = await connectMqtt(broker, { username: user, password });
    return {
      ended: once(client, "close"),
      send(topic, text, { claim, replyTo } = {}) {
        const properties = {
          ...(claim && { userProperties: { JMSXUserID: claim } }),
          ...(replyTo && { responseTopic: inMqtt(replyTo) }),
        };
        return client.publishAsync(inMqtt(topic), text, { qos: 1, properties });
      },
      async subscribe(pattern) {
        await client.subscribeAsync(inMqtt(pattern), { qos: 1 });
        const inbox = new Inbox();
        client.on("message", (_topic, payload, { properties }) => {
          inbox.put({ text: String(payload), user: properties?.userProperties?.JMSXUserID });
        });
        return inbox;
      },
    };
  },
};

const openWire: Door = {
  name: "OpenWire",
  async enter(broker, { user, password }) {
    const client = await connectOpenWire(broker, { user, password });
    onTestFinished(() => void client.socket.destroy());
    return {
      ended: Promise.race([client.closed, client.others.next()]),
      send: (name, text, { claim, replyTo } = {}) =>
        client.send(openWireTopic(name), text, { userId: claim, replyTo: replyTo && openWireTopic(replyTo) }),
      async subscribe(pattern) {
        const messages = await client.consume(openWireTopic(pattern.replace(/#$/, ">")));
        const inbox = new Inbox();
        const pass = ({ body, userId, properties }) => {
          inbox.put({ text: body.text ?? String(body.bytes), user: userId ?? properties.JMSXUserID });
          messages.next().then(pass);
        };
        messages.next().then(pass);
        return inbox;
      },
    };
  },
};

const http: Door = {
  name: "HTTP",
  async enter(broker, login) {
    const { status, body } = await httpAs(broker, login, "GET queues");
    if (status === 401) throw new Error(body.detail);
    const ends = new Inbox();
    return {
      ended: ends.next(),
      async send(topic, text, { claim, replyTo } = {}) {
        const query = new URLSearchParams({
          ...(claim && { properties: JSON.stringify({ JMSXUserID: claim }) }),
          ...(replyTo && { replyTo: `topic:${replyTo}` }),
        });
        const content = { body: text, headers: { "content-type": "text/plain" } };
        const answer = await httpAs(broker, login, `POST topics/${topic}/messages?${query}`, content);
        if (answer.status !== 200) throw new Error(answer.body.detail);
      },
      async subscribe(pattern) {
        const stream = await openStream(broker, `GET topics/${encodeURIComponent(pattern)}/stream`, {
          headers: { authorization: `Basic ${btoa(`${login.user}:${login.password}`)}` },
          map: ({ body, headers }) => ({ text: body, user: headers.user }),
        });
        stream.ends.next().then(ends.put);
        return stream;
      },
    };
  },
};

export const DOORS = [amqp10, amqp091, stomp, mqtt, openWire, http];

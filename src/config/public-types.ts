// Made from the schemas by test/config/reference.test.ts. Do not edit it.
// Written out, these show each setting's meaning in an editor, and bring neither Zod nor the broker's insides with them.
import type { RouteFunction } from "../routes/api.ts";
import type { Plugin } from "../security/plugin.ts";

/** The configuration as it is written. */
export type BrokerConfig = {
  /** The name that clients are told. On PostgreSQL, brokers of one name share their messages. Default: the machine's name; on PostgreSQL, `posthorn`. */
  name?: string | undefined;
  /** Where messages are kept. It is created if need be, and serves one broker at a time. Default: `./posthorn-data`. */
  data?: string | undefined;
  /** Takes the place of `data`. With `memory`, every message goes when the broker stops. Default: files in `data`. */
  store?: string | undefined;
  /** Waits for a data directory that another broker has. On PostgreSQL a broker always waits. Default: `false`. */
  standby?: boolean | undefined;
  /** Compresses the bodies that are stored in files of their own. Clients see no difference. Default: `false`. */
  compressLargeBodies?: boolean | undefined;
  /** Where clients connect. Default: the customary ports; for `startBroker`, none. */
  listen?: ReadonlyArray<{
    /** An address, or a name that resolves to one. Default: `127.0.0.1`. */
    host?: string | undefined;
    /** `0` picks a free port. */
    port: number;
    /** The protocols that this listener serves. Default: all. */
    protocols?: ReadonlyArray<"amqp" | "amqp091" | "mqtt" | "openwire" | "stomp" | "http"> | undefined;
    tls?: {
      /** A PEM file with the broker's certificate, followed by any intermediate ones. */
      cert: string;
      /** A PEM file with its private key. */
      key: string;
      /** For a key that is encrypted. Default: none. */
      passphrase?: string | undefined;
      /** A PEM file with the authorities that sign clients' certificates. Default: none. */
      ca?: string | undefined;
      /** Whether a client must show a certificate. Default: with `ca`, `optional`. */
      clientCertificates?: "optional" | "required" | undefined;
      /** The oldest version that a client may use. Default: `TLSv1.2`. */
      minVersion?: "TLSv1.2" | "TLSv1.3" | undefined;
    } | undefined;
  }> | undefined;
  /** How clients and other brokers reach this one. Default: [from the listeners](failover.md#addresses). */
  advertise?: string | undefined;
  limits?: {
    /** Larger messages are refused. Default: `128MB`. */
    messageSize?: number | string | undefined;
    /** What messages may take in memory before producers are held back. Default: `512MB`, or less in a small container or machine. */
    memory?: number | string | undefined;
    /** Producers are held back while the data directory's volume has less free space than this. Default: `256MB`. */
    minFreeDisk?: number | string | undefined;
    /** An XA transaction that is not prepared within this time of its start is rolled back. Default: `10m`. */
    xaTimeout?: number | string | undefined;
    perUser?: {
      /** How many connections one user may have at once. Default: `unlimited`. */
      connections?: "unlimited" | number | undefined;
      /** How many messages a second one user may send. Further sends wait. Default: `unlimited`. */
      sendRate?: "unlimited" | number | undefined;
    } | null | undefined;
  } | null | undefined;
  /** Lets clients in with no login: beyond loopback, or beside users. They can never manage from there. Default: `false`. */
  allowAnonymous?: boolean | undefined;
  /** The web pages that may open a WebSocket to the broker. Default: none. */
  allowedOrigins?: ReadonlyArray<string> | undefined;
  /** [Schemas](schemas.md) by name, each `{ json: … }` or `{ xml: … }`. Default: none. */
  schemas?: {
    [name: string]: {
      /** A JSON Schema. Default: none. */
      json?: string | {
        [name: string]: unknown;
      } | undefined;
      /** An XML Schema. Default: none. */
      xml?: string | undefined;
    };
  } | null | undefined;
  /** [Bridges](bridges.md) to and from other brokers, by name. Default: none. */
  bridges?: {
    [name: string]: {
      /** Whether messages come `in` from the other broker, or go `out` to it. */
      direction: "in" | "out";
      /** The other broker: `amqp://` (1.0), `amqp091://`, `mqtt://` or `stomp://`, with an `s` for TLS. */
      url: string | ReadonlyArray<string>;
      /** The login there. Default: the URL's. */
      user?: string | undefined;
      /** Its password. Default: the URL's. */
      password?: string | undefined;
      tls?: {
        /** A PEM file with the authorities that sign the other side's certificate. Default: those that Node trusts. */
        ca?: string | undefined;
        /** A PEM file with a client certificate. Default: none. */
        cert?: string | undefined;
        /** A PEM file with its private key. Default: required with `cert`. */
        key?: string | undefined;
        /** For a key that is encrypted. Default: none. */
        passphrase?: string | undefined;
        /** The name that its certificate has. Default: the URL's host. */
        serverName?: string | undefined;
      } | null | undefined;
      /** The virtual host here. The one there is the URL's path. Default: `/`. */
      vhost?: string | undefined;
      /** The source. */
      from: string;
      /** The target. Its wildcards stand for what those of `from` matched. Default: the same as `from`. */
      to?: string | undefined;
      /** On AMQP 1.0 and STOMP: the other broker's own spelling of its end. Default: made from `from` or `to`. */
      address?: string | undefined;
      /** Only messages that match it cross. Default: none. */
      selector?: string | undefined;
      /** How many messages may await their confirm. Default: `500`. */
      maxInFlight?: number | undefined;
      retry?: {
        /** The first wait before connecting again, or sending a refused message again. Each further one doubles. Default: `1s`. */
        delay?: number | string | undefined;
        /** The longest wait. Default: `30s`. */
        max?: number | string | undefined;
      } | null | undefined;
      /** After this many refusals by the target, a message goes to `deadLetter`. Default: `10`. */
      maxAttempts?: "unlimited" | number | undefined;
      /** The queue here for messages that cannot cross. Default: `queue:dlq.bridge.NAME`. */
      deadLetter?: string | undefined;
      /** Coming `in`, a message with the id of a recent one is taken for a repeat, and dropped. Default: `false`. */
      dedupByMessageId?: boolean | undefined;
      /** Names the bridge to the other broker, and its subscription there. Default: made from the store's id and the bridge's name. */
      clientId?: string | undefined;
      /** A connection is given up after twice this long in silence. Default: `15s`. */
      heartbeat?: number | string | undefined;
      /** Version 3.1.1 carries nothing but the body. Default: `5`. */
      mqttVersion?: "5" | "3.1.1" | number | undefined;
    } | null;
  } | null | undefined;
  /** The [links](network.md) that this broker opens to others. Default: none. */
  network?: {
    /** The brokers to dial: each a URL, or the settings below. Default: none. */
    peers?: ReadonlyArray<string | {
      /** `amqp://`, `amqps://`, `ws://` or `wss://`. A list is for the members of one group. */
      url: string | ReadonlyArray<string>;
      /** The login, unless the URL has one. Default: the network's. */
      user?: string | undefined;
      /** Its password. Default: none. */
      password?: string | undefined;
      tls?: {
        /** A PEM file with the authorities that sign the other side's certificate. Default: those that Node trusts. */
        ca?: string | undefined;
        /** A PEM file with a client certificate. Default: none. */
        cert?: string | undefined;
        /** A PEM file with its private key. Default: required with `cert`. */
        key?: string | undefined;
        /** For a key that is encrypted. Default: none. */
        passphrase?: string | undefined;
        /** The name that its certificate has. Default: the URL's host. */
        serverName?: string | undefined;
      } | null | undefined;
      /** Only these destinations cross this link. Default: all. */
      include?: string | ReadonlyArray<string> | undefined;
      /** These do not. Default: none. */
      exclude?: string | ReadonlyArray<string> | undefined;
      /** When the link is open. Default: always. */
      hours?: string | ReadonlyArray<string> | undefined;
      /** That of `hours`. Default: the machine's. */
      timeZone?: string | undefined;
    }> | undefined;
    /** The login at peers, listed or discovered. Default: none. */
    user?: string | undefined;
    /** Its password. Default: none. */
    password?: string | undefined;
    tls?: {
      /** A PEM file with the authorities that sign the other side's certificate. Default: those that Node trusts. */
      ca?: string | undefined;
      /** A PEM file with a client certificate. Default: none. */
      cert?: string | undefined;
      /** A PEM file with its private key. Default: required with `cert`. */
      key?: string | undefined;
      /** For a key that is encrypted. Default: none. */
      passphrase?: string | undefined;
      /** The name that its certificate has. Default: the URL's host. */
      serverName?: string | undefined;
    } | null | undefined;
    /** Only these destinations cross any of this broker's links. Default: all. */
    include?: string | ReadonlyArray<string> | undefined;
    /** These cross none. Default: none. */
    exclude?: string | ReadonlyArray<string> | undefined;
    /** The virtual hosts to link, each over a connection of its own. Default: `/`. */
    vhosts?: ReadonlyArray<string> | undefined;
    discovery?: {
      /** `amqp+srv://name` for SRV records, or `amqp://name:port` for A and AAAA. Or the same with `amqps`. Default: none. */
      dns?: string | ReadonlyArray<string> | undefined;
      /** The DNS servers to ask. Default: the machine's. */
      dnsServers?: ReadonlyArray<string> | undefined;
      /** Finds the other groups in the store's database. Default: `false`. */
      postgres?: boolean | undefined;
      /** Finds brokers on the local network. Default: off. */
      mdns?: {
        /** Signs announcements. Only brokers that share it find each other. */
        secret: string;
        /** The interface to use. Default: the default route's. */
        interface?: string | undefined;
      } | undefined;
      /** The pause between two looks. Default: `10s`. */
      interval?: number | string | undefined;
    } | null | undefined;
  } | null | undefined;
  log?: {
    /** With `json`, each line of the log is an object. Default: `text`. */
    format?: "text" | "json" | undefined;
    /** The least that is logged. Default: `info`; for `startBroker`, `warn`. */
    level?: "info" | "warn" | "error" | undefined;
  } | null | undefined;
  trace?: {
    /** Records what happens to each message, for `posthorn trace`. Default: `true`. */
    enabled?: boolean | undefined;
    /** How many of the latest events are kept, at 40 bytes each. A message that is sent and consumed has four. Default: `250000`. */
    events?: number | undefined;
  } | null | undefined;
  /** Users by name. With any, a client must log in. Default: none. */
  users?: {
    [name: string]: {
      /** Itself, or a hash from `posthorn hash-password`. Without one, the user logs in some other way. Default: none. */
      password?: string | undefined;
      /** Added to any that come with the login. Default: none. */
      groups?: ReadonlyArray<string> | undefined;
      limits?: {
        /** How many connections one user may have at once. Default: `limits.perUser`. */
        connections?: "unlimited" | number | undefined;
        /** How many messages a second one user may send. Further sends wait. Default: `limits.perUser`. */
        sendRate?: "unlimited" | number | undefined;
      } | null | undefined;
    } | null;
  } | null | undefined;
  authentication?: {
    /** Where logins are checked. The first source that knows the user decides. Default: those that are set up, in the order shown. */
    order?: ReadonlyArray<"plugins" | "certificate" | "jwt" | "users" | "ldap"> | undefined;
    certificate?: {
      /** The part of a client's certificate that names its user. The last three are alternative names. Default: `commonName`. */
      userFrom?: "commonName" | "subject" | "dns" | "email" | "uri" | undefined;
    } | null | undefined;
    jwt?: {
      /** What a token's `iss` must be. With none of the next three, keys are found by OIDC discovery. */
      issuer: string;
      /** What tokens are signed with. Default: none. */
      secret?: string | undefined;
      /** A PEM file with the issuer's key or certificate. Default: none. */
      publicKey?: string | undefined;
      /** Where the issuer publishes its keys. Default: none. */
      jwksUrl?: string | undefined;
      /** A token's `aud` must have one of these. */
      audience: string | ReadonlyArray<string>;
      /** How a token may be signed. Default: with `secret`, `HS256`; otherwise all but `HS…`. */
      algorithms?: ReadonlyArray<"HS256" | "HS384" | "HS512" | "RS256" | "RS384" | "RS512" | "PS256" | "PS384" | "PS512" | "ES256" | "ES384" | "ES512" | "EdDSA"> | undefined;
      /** The claim that names the user. Default: `sub`. */
      userClaim?: string | undefined;
      /** The claim that lists groups. Dots lead inwards, as in `realm_access.roles`. Default: `groups`. */
      groupsClaim?: string | undefined;
    } | undefined;
    ldap?: {
      /** The directory: `ldap://…` or `ldaps://…`. */
      url: string;
      /** Turns an `ldap://` connection into TLS before anything is sent. Default: `false`. */
      startTls?: boolean | undefined;
      /** A PEM file with the authorities that sign its certificate. Default: those that Node trusts. */
      ca?: string | undefined;
      /** The account that searches. Default: none. */
      bindDn?: string | undefined;
      /** That account's password. Default: none. */
      bindPassword?: string | undefined;
      /** Where users are searched for. Default: none. */
      userBase?: string | undefined;
      /** What finds a user there. Default: `userAttribute` equals `{user}`. */
      userFilter?: string | undefined;
      /** What to bind as, with `{user}` in it, in place of searching first. Default: none. */
      userDn?: string | undefined;
      /** The attribute that has the user's name, as the broker is to know it. Default: `uid`. */
      userAttribute?: string | undefined;
      /** Where groups are searched for. Default: the user's `memberOf`. */
      groupBase?: string | undefined;
      /** What finds a user's groups there, with `{dn}` or `{user}` in it. Default: by `member`, `uniqueMember` or `memberUid`. */
      groupFilter?: string | undefined;
      /** How long the directory may take over one login. Default: `5s`. */
      timeout?: number | string | undefined;
      /** How many logins are checked at once. Default: `8`. */
      connections?: number | undefined;
      /** How long a login that was right is remembered. Default: `30s`. */
      cache?: number | string | undefined;
    } | undefined;
  } | null | undefined;
  audit?: {
    /** Where admin actions and refusals go, as lines of JSON. Default: the broker's log. */
    file?: string | undefined;
  } | null | undefined;
  /** Paths or package names; for `startBroker`, also the objects themselves. Default: none. */
  plugins?: ReadonlyArray<string | Plugin> | undefined;
  /** Once there are users, anything that no rule here allows is refused. Default: none. */
  permissions?: ReadonlyArray<{
    /** Whom it is for. Default: with no `group`, every user. */
    user?: string | ReadonlyArray<string> | undefined;
    /** Whose members it is for. A client with no login is in `anonymous`. Default: none. */
    group?: string | ReadonlyArray<string> | undefined;
    /** What they may do. */
    allow: "send" | "receive" | "browse" | "create" | "manage" | ReadonlyArray<"send" | "receive" | "browse" | "create" | "manage">;
    /** Where: `queue:`, `topic:` or `exchange:` and a pattern, which may hold `{user}` and `{clientId}`; or `"#"` for everything. */
    on: string | ReadonlyArray<string>;
  }> | undefined;
  /** Whether destinations that are not declared are made on first use. Default: `true`. */
  autoCreate?: boolean | undefined;
  /** Settings by queue name or pattern. A plain name declares the queue. Default: none. */
  queues?: {
    [name: string]: {
      /** Whether a destination that is not declared is made on first use. Default: the virtual host's. */
      autoCreate?: boolean | undefined;
      /** After this many failed deliveries a message goes to `deadLetter`. Default: `10`. */
      maxDeliveries?: "unlimited" | number | undefined;
      redelivery?: {
        /** The wait before a message that failed is delivered again. Default: `0ms`. */
        delay?: number | string | undefined;
        /** Each further wait is this many times the one before. Default: `1`. */
        multiplier?: number | undefined;
        /** The longest wait. Default: `unlimited`. */
        max?: "unlimited" | number | string | undefined;
      } | null | undefined;
      /** Where a message goes when it cannot be delivered. Default: `queue:dlq.{queue}`. */
      deadLetter?: string | undefined;
      /** The longest that a message waits, from when it becomes deliverable. Default: `unlimited`. */
      ttl?: "unlimited" | number | string | undefined;
      /** A consumer that holds a delivery for longer is closed. Default: `unlimited`. */
      ackTimeout?: "unlimited" | number | string | undefined;
      /** The most messages it holds. Default: `unlimited`. */
      maxMessages?: "unlimited" | number | undefined;
      /** The most that its messages may add up to. Default: `unlimited`. */
      maxBytes?: "unlimited" | number | string | undefined;
      /** What a send does at `maxMessages` or `maxBytes`. Default: `block`. */
      whenFull?: "block" | "reject" | "drop-oldest" | "dead-letter" | undefined;
      /** Whether one consumer at a time gets all the messages. Default: `false`. */
      exclusive?: boolean | undefined;
      /** Whether a consumer may hold several messages of one group at once. Default: `prefetch`. */
      groupDelivery?: "prefetch" | "one-at-a-time" | undefined;
      dedup?: {
        /** How long an `x-dedup-id` is remembered. Default: `10m`. */
        window?: number | string | undefined;
        /** How many ids are remembered. The oldest go first. Default: `100000`. */
        maxIds?: number | undefined;
      } | null | undefined;
      /** The property that is the last-value key of a message that has none. Default: none. */
      lastValueProperty?: string | undefined;
      /** The name of the [schema](schemas.md) that bodies must meet. Default: none. */
      schema?: string | undefined;
      /** Destinations that get whatever is sent here. Default: none. */
      forwardTo?: string | ReadonlyArray<string> | undefined;
      /** With `forwardTo`: whether this destination itself gets nothing. Default: `true`. */
      forwardOnly?: boolean | undefined;
      /** A topic that gets a copy of each message. Default: none. */
      mirror?: string | undefined;
      /** How long a queue made on first use stays, once it is empty and unused. Default: `1h`. */
      idleTimeout?: "unlimited" | number | string | undefined;
    } | null;
  } | null | undefined;
  /** Settings by topic name or pattern. A plain name declares the topic. Default: none. */
  topics?: {
    [name: string]: {
      /** Whether a destination that is not declared is made on first use. Default: the virtual host's. */
      autoCreate?: boolean | undefined;
      /** After this many failed deliveries a message goes to `deadLetter`. Default: `10`. */
      maxDeliveries?: "unlimited" | number | undefined;
      redelivery?: {
        /** The wait before a message that failed is delivered again. Default: `0ms`. */
        delay?: number | string | undefined;
        /** Each further wait is this many times the one before. Default: `1`. */
        multiplier?: number | undefined;
        /** The longest wait. Default: `unlimited`. */
        max?: "unlimited" | number | string | undefined;
      } | null | undefined;
      /** Where a message goes when it cannot be delivered. Default: `queue:dlq.{queue}`. */
      deadLetter?: string | undefined;
      /** The longest that a message waits, from when it becomes deliverable. Default: `unlimited`. */
      ttl?: "unlimited" | number | string | undefined;
      /** A consumer that holds a delivery for longer is closed. Default: `unlimited`. */
      ackTimeout?: "unlimited" | number | string | undefined;
      /** The most messages it holds. Default: `unlimited`. */
      maxMessages?: "unlimited" | number | undefined;
      /** The most that its messages may add up to. Default: `unlimited`. */
      maxBytes?: "unlimited" | number | string | undefined;
      /** What a send does at `maxMessages` or `maxBytes`. Default: `block`. */
      whenFull?: "block" | "reject" | "drop-oldest" | "dead-letter" | undefined;
      /** Whether one consumer at a time gets all the messages. Default: `false`. */
      exclusive?: boolean | undefined;
      /** Whether a consumer may hold several messages of one group at once. Default: `prefetch`. */
      groupDelivery?: "prefetch" | "one-at-a-time" | undefined;
      dedup?: {
        /** How long an `x-dedup-id` is remembered. Default: `10m`. */
        window?: number | string | undefined;
        /** How many ids are remembered. The oldest go first. Default: `100000`. */
        maxIds?: number | undefined;
      } | null | undefined;
      /** The property that is the last-value key of a message that has none. Default: none. */
      lastValueProperty?: string | undefined;
      /** The name of the [schema](schemas.md) that bodies must meet. Default: none. */
      schema?: string | undefined;
      /** Destinations that get whatever is sent here. Default: none. */
      forwardTo?: string | ReadonlyArray<string> | undefined;
      /** With `forwardTo`: whether this destination itself gets nothing. Default: `true`. */
      forwardOnly?: boolean | undefined;
      /** How many of the topic's latest messages a new subscription starts with. Default: `0`. */
      retain?: "last" | number | undefined;
      history?: {
        /** How long a message stays in the history. Default: no limit. */
        age?: "unlimited" | number | string | undefined;
        /** The most that each topic's history holds. The oldest go first. Default: 1 GB, once `history` is there. */
        size?: "unlimited" | number | string | undefined;
      } | null | undefined;
      /** Where a message goes that no subscription wants. Default: `discard`. */
      unroutable?: string | undefined;
      slowSubscribers?: {
        /** What happens to a subscription that is not durable, once it is `backlog` behind. Default: `spool`. */
        policy?: "spool" | "drop" | "disconnect" | undefined;
        /** How much may wait for it before the policy applies. Default: `16MB`. */
        backlog?: number | string | undefined;
      } | null | undefined;
      /** How long a durable subscription stays with no consumer. Default: `unlimited`. */
      subscriptionExpiry?: "unlimited" | number | string | undefined;
    } | null;
  } | null | undefined;
  /** Durable exchanges by name. Default: none. */
  exchanges?: {
    [name: string]: {
      /** How it chooses among its bindings. Default: `direct`. */
      type?: "direct" | "fanout" | "topic" | "headers" | "x-consistent-hash" | "x-delayed-message" | (string & {}) | undefined;
      /** Whether only other exchanges may send to it. Default: `false`. */
      internal?: boolean | undefined;
      /** Whether it ends with its last binding, until the next reload or start. Default: `false`. */
      autoDelete?: boolean | undefined;
      /** As a client would give them, such as `alternate-exchange`. Default: none. */
      arguments?: {
        [name: string]: unknown;
      } | undefined;
    } | null;
  } | null | undefined;
  /** Bindings that last for as long as they are listed here. Default: none. */
  bindings?: ReadonlyArray<{
    /** One under `exchanges`, or a built-in one such as `amq.topic`. */
    exchange: string;
    /** Where it leads: a queue that `queues` declares. Default: none. */
    queue?: string | undefined;
    /** In place of `queue`: an exchange. Default: none. */
    toExchange?: string | undefined;
    /** The routing key, or its pattern. Default: empty. */
    key?: string | undefined;
    /** For a headers exchange, what to match. Default: none. */
    arguments?: {
      [name: string]: unknown;
    } | undefined;
  }> | undefined;
  /** [Routes](routes.md) by name. Default: none. */
  routes?: {
    [name: string]: RouteConfig | null;
  } | null | undefined;
  /** Further namespaces by name, each with its own `permissions` and the six settings above. Default: none. */
  vhosts?: {
    [name: string]: Pick<BrokerConfig, "autoCreate" | "queues" | "topics" | "exchanges" | "bindings" | "permissions" | "routes"> | null;
  } | null | undefined;
};

export type RouteConfig = {
  /** A queue, topic or pattern, or an endpoint. */
  from: RouteSource;
  /** What is done with each message, in order. */
  steps: RouteSteps;
  /** How many messages it works on at once. By default 16 in its steps, which keep the order, and 1 at an endpoint. */
  concurrency?: number | undefined;
  /** After this many failed deliveries a message goes to `deadLetter`. Default: `10`. */
  maxDeliveries?: "unlimited" | number | undefined;
  redelivery?: {
    /** The wait after a first failure. Default: `1s`. */
    delay?: number | string | undefined;
    /** Each further wait is this many times the last. Default: `2`. */
    multiplier?: number | undefined;
    /** The longest wait. Default: `1m`. */
    max?: number | string | undefined;
  } | null | undefined;
  /** For what fails in the route's own queues. By default `queue:dlq.route.NAME`. */
  deadLetter?: string | undefined;
};

export type RouteSource = string | {
  http?: {
    /** Where it is on the broker's listeners, such as `/orders`. */
    path: string;
    /** Anybody may post, with no login. Default: `false`. */
    public?: boolean | undefined;
    /** A post must be signed, and needs no login. */
    signature?: {
      /** `whsec_` and then base64. A list is for changing it without a gap. */
      secret: string | ReadonlyArray<string>;
      /** In place of Standard Webhooks: the header with the body's HMAC-SHA256. The secret is then any text. */
      header?: string | undefined;
    } | undefined;
    /** Properties, each from a `header` or a parameter of the `query`. */
    properties?: {
      [name: string]: {
        header?: string | undefined;
        query?: string | undefined;
      };
    } | undefined;
    /** The answer is the route's reply. Default: `false`. */
    reply?: boolean | undefined;
    /** How long to wait for the reply. Default: `30s`. */
    timeout?: number | string | undefined;
    /** The largest body. By default, any message's. */
    maxSize?: number | string | undefined;
    /** Posts are SOAP 1.1 or 1.2, and the element in the body is the message. Default: `false`. */
    soap?: boolean | undefined;
    /** A file that is served at `?wsdl`. */
    wsdl?: string | undefined;
  } | undefined;
  files?: {
    /** It is made if it is missing. */
    folder: string;
    /** Only names like this are taken, in either case. By default, all. */
    match?: string | ReadonlyArray<string> | undefined;
    /** The time between two looks. Default: `5s`. */
    every?: number | string | undefined;
    /** A file is finished once its size and time have stayed the same for this long. Default: `5s`. */
    unchangedFor?: number | string | undefined;
    /** Or once there is a file with its name and this ending, such as `.ok`. */
    marker?: string | undefined;
    /** Where a file goes once it is stored, from `folder`. By default `done`. */
    moveTo?: string | undefined;
    /** Deletes it instead. Default: `false`. */
    delete?: boolean | undefined;
  } | undefined;
  ftp?: {
    /** The server: ftp://HOST or ftps://HOST, with any port. */
    url: string;
    /** The login there. */
    user?: string | undefined;
    /** Its password. */
    password?: string | undefined;
    /** How long the server may stay silent. Default: `1m`. */
    timeout?: number | string | undefined;
    /** Whether `ftp://` must change to TLS. By default it must if there is a `password` or `tls`. */
    startTls?: boolean | undefined;
    tls?: {
      /** A PEM file with the authorities that sign the other side's certificate. Default: those that Node trusts. */
      ca?: string | undefined;
      /** A PEM file with a client certificate. Default: none. */
      cert?: string | undefined;
      /** A PEM file with its private key. Default: required with `cert`. */
      key?: string | undefined;
      /** For a key that is encrypted. Default: none. */
      passphrase?: string | undefined;
      /** The name that its certificate has. Default: the URL's host. */
      serverName?: string | undefined;
    } | null | undefined;
    /** By default, the one in which the login starts. Default: `.`. */
    folder?: string | undefined;
    /** Only names like this are taken, in either case. By default, all. */
    match?: string | ReadonlyArray<string> | undefined;
    /** The time between two looks. Default: `30s`. */
    every?: number | string | undefined;
    /** A file is finished once its size and time have stayed the same for this long. Default: `5s`. */
    unchangedFor?: number | string | undefined;
    /** Or once there is a file with its name and this ending, such as `.ok`. */
    marker?: string | undefined;
    /** Where a file goes once it is stored, from `folder`. By default `done`. */
    moveTo?: string | undefined;
    /** Deletes it instead. Default: `false`. */
    delete?: boolean | undefined;
  } | undefined;
  sftp?: {
    /** The server: sftp://HOST, with any port. */
    url: string;
    /** The login there. */
    user: string;
    /** Its password. */
    password?: string | undefined;
    /** How long the server may stay silent. Default: `1m`. */
    timeout?: number | string | undefined;
    /** A file with the user's private key. */
    privateKey?: string | undefined;
    /** For a key that is encrypted. */
    passphrase?: string | undefined;
    /** A server with any other key is refused. */
    hostKey: string | ReadonlyArray<string>;
    /** By default, the one in which the login starts. Default: `.`. */
    folder?: string | undefined;
    /** Only names like this are taken, in either case. By default, all. */
    match?: string | ReadonlyArray<string> | undefined;
    /** The time between two looks. Default: `30s`. */
    every?: number | string | undefined;
    /** A file is finished once its size and time have stayed the same for this long. Default: `5s`. */
    unchangedFor?: number | string | undefined;
    /** Or once there is a file with its name and this ending, such as `.ok`. */
    marker?: string | undefined;
    /** Where a file goes once it is stored, from `folder`. By default `done`. */
    moveTo?: string | undefined;
    /** Deletes it instead. Default: `false`. */
    delete?: boolean | undefined;
  } | undefined;
  imap?: {
    /** The server: imap://HOST or imaps://HOST, with any port. */
    url: string;
    /** The login there. */
    user: string;
    /** Its password. */
    password: string;
    /** How long the server may stay silent. Default: `1m`. */
    timeout?: number | string | undefined;
    /** Whether `imap://` must change to TLS. By default it must if there is a `password` or `tls`. */
    startTls?: boolean | undefined;
    tls?: {
      /** A PEM file with the authorities that sign the other side's certificate. Default: those that Node trusts. */
      ca?: string | undefined;
      /** A PEM file with a client certificate. Default: none. */
      cert?: string | undefined;
      /** A PEM file with its private key. Default: required with `cert`. */
      key?: string | undefined;
      /** For a key that is encrypted. Default: none. */
      passphrase?: string | undefined;
      /** The name that its certificate has. Default: the URL's host. */
      serverName?: string | undefined;
    } | null | undefined;
    mailbox?: string | undefined;
    /** A message of JSON for each mail, a message for each attachment, or the mail as it came. Default: `json`. */
    as?: "json" | "attachments" | "raw" | undefined;
    /** Only attachments with names like this count. By default, all. */
    match?: string | ReadonlyArray<string> | undefined;
    /** The time between two looks, if the server announces nothing. Default: `1m`. */
    every?: number | string | undefined;
    /** The mailbox to which stored mail goes. By default it is marked as read. */
    moveTo?: string | undefined;
    /** Deletes it instead. Default: `false`. */
    delete?: boolean | undefined;
  } | undefined;
  postgres?: {
    /** The database, with its login. */
    url: string;
    /** The name that the application gives to `posthorn_send`. By default, the route's. */
    outbox?: string | undefined;
    /** Where the table and the function are. Default: `public`. */
    schema?: string | undefined;
    /** How often to look, if no notification comes. Default: `5s`. */
    poll?: number | string | undefined;
  } | undefined;
  timer?: {
    /** The time between two messages. */
    every?: number | string | undefined;
    /** Or their times, in UTC unless it starts with `TZ=Europe/Paris`. */
    cron?: string | undefined;
    /** Text, or anything else as JSON. By default it says the time. */
    body?: unknown | undefined;
  } | undefined;
};

export type __schema0 = ReadonlyArray<RouteStep>;

export type RouteStep = {
  /** Drops a message for which this does not hold. */
  filter?: RouteCondition | undefined;
  /** Sends it there. Any later steps still follow. */
  to?: RouteTarget | undefined;
  /** The same, for a copy that has no reply-to. */
  wireTap?: RouteTarget | undefined;
  /** Sends it to each destination that it names. */
  recipientList?: {
    /** Gives a list of destinations, or text with commas between them. */
    from: RouteExpression;
    /** All that a message may name. */
    allow: string | ReadonlyArray<string>;
  } | undefined;
  /** Sends it to each in turn, and goes on with the reply. */
  routingSlip?: {
    /** Gives a list of destinations, or text with commas between them. */
    from: RouteExpression;
    /** All that a message may name. */
    allow: string | ReadonlyArray<string>;
    /** How long to wait for a reply. Default: `30s`. */
    timeout?: number | string | undefined;
  } | undefined;
  /** Sends it to its reply-to. */
  reply?: true | undefined;
  /** Makes a message of each part. */
  split?: RouteSplit | undefined;
  /** Gathers messages into one, whose body is the list of theirs. */
  aggregate?: {
    /** Those with the same go together. By default, the parts of one split. */
    key?: RouteExpression | undefined;
    /** A group is complete with this many. */
    count?: number | RouteExpression | undefined;
    /** Or this long after its first. */
    timeout?: number | string | undefined;
    /** Or when this holds: JSONata of all the bodies so far, others of the newest. */
    until?: RouteCondition | undefined;
  } | null | undefined;
  /** Puts messages in order. */
  resequence?: {
    /** Gives each message's number. */
    by: RouteExpression;
    /** Each key has a sequence of its own. */
    key?: RouteExpression | undefined;
    /** The first number. Default: `1`. */
    start?: number | undefined;
    /** How long a message waits for a gap before it to be filled. Default: `30s`. */
    timeout?: number | string | undefined;
  } | undefined;
  /** Makes a new body. */
  transform?: RouteTransform | undefined;
  /** Sets properties. */
  set?: {
    [name: string]: RouteValue;
  } | undefined;
  /** Removes properties. */
  remove?: string | ReadonlyArray<string> | undefined;
  /** Sends a request, and takes in the reply. */
  enrich?: {
    /** Where the request goes. */
    from: RouteTarget;
    /** Its body. By default, the message's. */
    request?: RouteExpression | undefined;
    /** The field of the body that gets the reply. */
    into?: string | undefined;
    /** Or JSONata that makes the body, with `$reply`. By default the reply replaces it. */
    merge?: string | undefined;
    /** How long to wait for a reply. Default: `30s`. */
    timeout?: number | string | undefined;
  } | undefined;
  /** Dead-letters a message that does not meet this schema, or condition. */
  validate?: string | {
    that: RouteCondition;
  } | undefined;
  /** Lets at most `rate` messages through in each `per`. */
  throttle?: {
    rate: number;
    per?: number | string | undefined;
  } | undefined;
  /** Holds each message for this long. */
  delay?: number | string | undefined;
  /** Drops a message whose key has been seen. */
  dropDuplicates?: {
    /** By default, the sender's message id. */
    key?: RouteExpression | undefined;
    /** How long a key is remembered. Default: `1h`. */
    window?: number | string | undefined;
  } | undefined;
  /** For errors, and for its queue if it has one. */
  name?: string | undefined;
  /** Takes the first branch whose `when` holds. */
  choice?: ReadonlyArray<{
    when?: RouteCondition | undefined;
    to?: RouteTarget | undefined;
    steps?: RouteSteps | undefined;
    otherwise?: RouteTarget | RouteSteps | undefined;
  }> | undefined;
  /** Gives a copy to each of these. */
  multicast?: ReadonlyArray<RouteTarget | RouteSteps> | undefined;
} | RouteFunction;

export type RouteCondition = string | {
  /** A JSONata expression, on a body of JSON. */
  jsonata?: string | undefined;
  /** An XPath 1.0 expression, on a body of XML. */
  xpath?: string | undefined;
  /** The prefixes that it uses, each with its URI. */
  namespaces?: {
    [name: string]: string;
  } | undefined;
} | RouteFunction;

export type RouteTarget = string | {
  http?: {
    /** One that is computed needs `allow`. */
    url: string | RouteComputed | RouteFunction;
    /** All that a computed URL may name. */
    allow?: string | ReadonlyArray<string> | undefined;
    /** `GET` sends no body. Default: `POST`. */
    method?: "POST" | "PUT" | "PATCH" | "DELETE" | "GET" | undefined;
    /** Further headers, fixed or computed. */
    headers?: {
      [name: string]: RouteValue;
    } | undefined;
    /** For a Basic login. */
    user?: string | undefined;
    /** Its password. */
    password?: string | undefined;
    /** Signs each request. */
    signature?: {
      /** `whsec_` and then base64. A list is for changing it without a gap. */
      secret: string | ReadonlyArray<string>;
      /** In place of Standard Webhooks: the header with the body's HMAC-SHA256. The secret is then any text. */
      header?: string | undefined;
    } | undefined;
    /** Sends the message in an envelope. */
    soap?: {
      version?: "1.1" | "1.2" | 1.1 | 1.2 | undefined;
      /** The operation's `soapAction`. */
      action?: string | undefined;
    } | null | undefined;
    /** For the whole of one attempt. Default: `30s`. */
    timeout?: number | string | undefined;
    /** Statuses that are tried again, beside 408, 409, 425, 429 and 5xx. Default: ``. */
    retryOn?: ReadonlyArray<number> | undefined;
    /** The largest answer that is read. Default: `16MiB`. */
    maxReplySize?: number | string | undefined;
    tls?: {
      /** A PEM file with the authorities that sign the other side's certificate. Default: those that Node trusts. */
      ca?: string | undefined;
      /** A PEM file with a client certificate. Default: none. */
      cert?: string | undefined;
      /** A PEM file with its private key. Default: required with `cert`. */
      key?: string | undefined;
      /** For a key that is encrypted. Default: none. */
      passphrase?: string | undefined;
      /** The name that its certificate has. Default: the URL's host. */
      serverName?: string | undefined;
    } | null | undefined;
  } | undefined;
  postgres?: {
    /** The database, with its login. */
    url: string;
    /** One SQL statement, with `$1`, `$2` and so on for its parameters. */
    statement: string;
    /** Values, `{ stableId: true }`, or `{ body: text }` or `bytes`. Default: ``. */
    parameters?: ReadonlyArray<RouteValue | {
      stableId: true;
    } | {
      body: "text" | "bytes";
    }> | undefined;
    /** For `enrich`: a list of the rows, or the first alone. Default: `all`. */
    rows?: "all" | "first" | undefined;
    /** The longest that the statement may take. Default: `30s`. */
    timeout?: number | string | undefined;
    /** The most that are open at once. Default: `4`. */
    connections?: number | undefined;
  } | undefined;
  websub?: {
    /** Where it is on the broker's listeners, such as `/orders`. */
    path: string;
    /** All that a subscriber's callback may name. */
    allow: string | ReadonlyArray<string>;
    /** The hub as subscribers reach it. By default, the address that each asked at. */
    url?: string | undefined;
    /** Anybody may subscribe, with no login. Default: `false`. */
    public?: boolean | undefined;
    /** The longest lease, and that of a subscriber who asks for none. Default: `10d`. */
    lease?: number | string | undefined;
    /** Further ones are refused. Default: `1000`. */
    maxSubscriptions?: number | undefined;
    /** For one call to a subscriber. Default: `15s`. */
    timeout?: number | string | undefined;
    tls?: {
      /** A PEM file with the authorities that sign the other side's certificate. Default: those that Node trusts. */
      ca?: string | undefined;
      /** A PEM file with a client certificate. Default: none. */
      cert?: string | undefined;
      /** A PEM file with its private key. Default: required with `cert`. */
      key?: string | undefined;
      /** For a key that is encrypted. Default: none. */
      passphrase?: string | undefined;
      /** The name that its certificate has. Default: the URL's host. */
      serverName?: string | undefined;
    } | null | undefined;
  } | undefined;
  files?: {
    /** It is made if it is missing. */
    folder: string;
    /** The file's name. By default the stable id, with an ending for the content type. */
    name?: RouteValue | undefined;
    /** With `keep-both`, the new file has the stable id added to its name. Default: `keep-both`. */
    ifExists?: "keep-both" | "replace" | "fail" | undefined;
  } | undefined;
  ftp?: {
    /** The server: ftp://HOST or ftps://HOST, with any port. */
    url: string;
    /** The login there. */
    user?: string | undefined;
    /** Its password. */
    password?: string | undefined;
    /** How long the server may stay silent. Default: `1m`. */
    timeout?: number | string | undefined;
    /** Whether `ftp://` must change to TLS. By default it must if there is a `password` or `tls`. */
    startTls?: boolean | undefined;
    tls?: {
      /** A PEM file with the authorities that sign the other side's certificate. Default: those that Node trusts. */
      ca?: string | undefined;
      /** A PEM file with a client certificate. Default: none. */
      cert?: string | undefined;
      /** A PEM file with its private key. Default: required with `cert`. */
      key?: string | undefined;
      /** For a key that is encrypted. Default: none. */
      passphrase?: string | undefined;
      /** The name that its certificate has. Default: the URL's host. */
      serverName?: string | undefined;
    } | null | undefined;
    /** By default, the one in which the login starts. Default: `.`. */
    folder?: string | undefined;
    /** The file's name. By default the stable id, with an ending for the content type. */
    name?: RouteValue | undefined;
    /** With `keep-both`, the new file has the stable id added to its name. Default: `keep-both`. */
    ifExists?: "keep-both" | "replace" | "fail" | undefined;
  } | undefined;
  sftp?: {
    /** The server: sftp://HOST, with any port. */
    url: string;
    /** The login there. */
    user: string;
    /** Its password. */
    password?: string | undefined;
    /** How long the server may stay silent. Default: `1m`. */
    timeout?: number | string | undefined;
    /** A file with the user's private key. */
    privateKey?: string | undefined;
    /** For a key that is encrypted. */
    passphrase?: string | undefined;
    /** A server with any other key is refused. */
    hostKey: string | ReadonlyArray<string>;
    /** By default, the one in which the login starts. Default: `.`. */
    folder?: string | undefined;
    /** The file's name. By default the stable id, with an ending for the content type. */
    name?: RouteValue | undefined;
    /** With `keep-both`, the new file has the stable id added to its name. Default: `keep-both`. */
    ifExists?: "keep-both" | "replace" | "fail" | undefined;
  } | undefined;
  smtp?: {
    /** The server: smtp://HOST or smtps://HOST, with any port. */
    url: string;
    /** The login there. */
    user?: string | undefined;
    /** Its password. */
    password?: string | undefined;
    /** How long the server may stay silent. Default: `1m`. */
    timeout?: number | string | undefined;
    /** Whether `smtp://` must change to TLS. By default it must if there is a `password` or `tls`. */
    startTls?: boolean | undefined;
    tls?: {
      /** A PEM file with the authorities that sign the other side's certificate. Default: those that Node trusts. */
      ca?: string | undefined;
      /** A PEM file with a client certificate. Default: none. */
      cert?: string | undefined;
      /** A PEM file with its private key. Default: required with `cert`. */
      key?: string | undefined;
      /** For a key that is encrypted. Default: none. */
      passphrase?: string | undefined;
      /** The name that its certificate has. Default: the URL's host. */
      serverName?: string | undefined;
    } | null | undefined;
    /** The sender's address. */
    from: string;
    /** The name that is shown for it. */
    fromName?: string | undefined;
    replyTo?: string | undefined;
    to: RouteRecipients;
    cc?: RouteRecipients | undefined;
    bcc?: RouteRecipients | undefined;
    /** All the recipients that a message may name. */
    allow?: string | ReadonlyArray<string> | undefined;
    subject: RouteValue;
    /** By default the body, unless that is attached. */
    text?: RouteValue | undefined;
    /** Attaches the body, as a file of this name. */
    attachAs?: RouteValue | undefined;
  } | undefined;
};

export type RouteComputed = {
  /** A JSONata expression, on a body of JSON. */
  jsonata?: string | undefined;
  /** An XPath 1.0 expression, on a body of XML. */
  xpath?: string | undefined;
  /** The prefixes that it uses, each with its URI. */
  namespaces?: {
    [name: string]: string;
  } | undefined;
  /** The name of a property. */
  property?: string | undefined;
};

export type RouteValue = string | number | boolean | RouteComputed | RouteFunction;

export type RouteRecipients = string | ReadonlyArray<string> | RouteComputed | RouteFunction;

export type RouteExpression = string | RouteComputed | RouteFunction;

export type RouteSplit = string | {
  /** JSONata that gives the list of parts. */
  jsonata?: string | undefined;
  /** An XPath 1.0 expression, on a body of XML. */
  xpath?: string | undefined;
  /** The prefixes that it uses, each with its URI. */
  namespaces?: {
    [name: string]: string;
  } | undefined;
  /** Each line that is not blank. */
  lines?: true | {
    /** Of a body of bytes with no byte-order mark. By default its content type's charset, or UTF-8. */
    encoding?: string | undefined;
  } | undefined;
  /** Each row, as a JSON object. */
  csv?: true | {
    /** By default a comma, semicolon, tab or bar: whichever the file has. */
    delimiter?: string | undefined;
    /** The names of the columns, in place of a header's. */
    columns?: ReadonlyArray<string> | undefined;
    /** Whether the first row is a header. By default it is, unless there are `columns`. */
    header?: boolean | undefined;
    /** How many lines, such as a title, come before that. */
    skipLines?: number | undefined;
    /** What may enclose a field. By default `"`. */
    quote?: string | false | undefined;
    /** Whether spaces around a field, outside its quotes, are dropped. By default they are. */
    trim?: boolean | undefined;
    /** Of a body of bytes with no byte-order mark. By default its content type's charset, or UTF-8. */
    encoding?: string | undefined;
  } | undefined;
} | RouteFunction;

export type RouteTransform = string | {
  /** JSONata that gives the new body. */
  jsonata?: string | undefined;
  /** The file of an XSLT stylesheet. */
  xslt?: string | undefined;
  /** Turns XML into JSON. */
  xmlToJson?: true | {
    /** Elements that make a list even when there is only one. */
    lists?: string | ReadonlyArray<string> | undefined;
    /** Keeps prefixes and `xmlns` attributes. By default both are dropped. */
    keepNamespaces?: boolean | undefined;
  } | undefined;
  /** Turns JSON into XML. */
  jsonToXml?: true | {
    /** The name of the root element. By default, the body's only field is the root. */
    root?: string | undefined;
  } | undefined;
} | RouteFunction;

export type RouteSteps = __schema0;

/** What a new configuration changes in a running broker. */
export type Plan = {
  changes: Array<{
    setting: string;
    /** absent for a setting that is added */
    from?: unknown;
    /** absent for a setting that is removed */
    to?: unknown;
    /** now; or only once it is in the broker's own file, and that is reloaded or the broker restarted */
    takesEffect: "now" | "reload" | "restart";
  }>;
  /** what happens to messages that are waiting */
  messages: Array<{
    vhost: string;
    destination: string;
    subscription: string | null;
    /** the setting that has this effect */
    setting: string;
    outcome: "drop" | "dead-letter" | "block" | "reject" | "disconnect" | "overflow";
    /** how many are dropped or dead-lettered, or else how many are over the limit */
    messages: number;
    /** how long consumers have to take them first */
    afterMs: number;
  }>;
  /** the connections that end */
  connections: Array<{
    vhost: string;
    user: string | null;
    protocol: string;
    address: string;
    reason: string;
  }>;
};

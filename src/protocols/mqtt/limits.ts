// docs/limits.md and docs/mqtt.md state these.
const KIB = 1024;
const MIB = 1024 * KIB;

/** Room for the largest will and a password that is a token. */
export const MAX_CONNECT_BYTES = 160 * KIB;
/** For any later packet but PUBLISH. */
export const MAX_REQUEST_BYTES = MIB;
export const MAX_CLIENT_ID_LENGTH = 1024;

export const MAX_SUBSCRIPTIONS = 200_000;
export const MAX_SHARED_SUBSCRIPTIONS = 1000;
/** In each direction. */
export const MAX_TOPIC_ALIASES = 1024;

/** What version 5 clients are told. Several ignore it, so it is held only against unreleased QoS 2 messages. */
export const RECEIVE_MAXIMUM = 10_000;
/** Deliveries that await an answer, unless the client asks for fewer. */
export const MAX_IN_FLIGHT = 1024;

/** Reading stops when this much is held back, or waits behind a large payload. */
export const BACKLOG_BYTES = 4 * MIB;
/** The same for a client that also subscribes, since the acknowledgements that would free it come behind its sends. */
export const SUBSCRIBER_BACKLOG_BYTES = 32 * MIB;
/** Reading also stops when more acknowledgements are owed than there are packet identifiers. */
export const MAX_OWED_ACKS = 65_535;
/** And while this many SUBSCRIBE and UNSUBSCRIBE packets await their answers. */
export const MAX_OPEN_REQUESTS = 1000;

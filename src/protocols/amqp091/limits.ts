const KIB = 1024;
const MIB = 1024 * KIB;

/** Room for a password that is a token. */
export const FRAME_BYTES_BEFORE_LOGIN = 16 * KIB;
export const FRAME_MAX = 128 * KIB;
export const MIN_FRAME_MAX = 4 * KIB;
export const CHANNEL_MAX = 2047;
export const HEARTBEAT_SECONDS = 60;

/** For a whole connection. */
export const MAX_CONSUMERS = 10_000;
/** The routing keys that `CC` and `BCC` may add to one message. */
export const MAX_EXTRA_KEYS = 1000;
/** For the bodies that a connection's channels have begun and not finished, each counted at up to 4 MiB. */
export const UNFINISHED_BODY_BYTES = 256 * MIB;

/** Reading stops when this much is held back, or waits its turn. */
export const BACKLOG_BYTES = 4 * MIB;
/** The same for a connection that also consumes, since the acknowledgements that would free it come behind its sends. */
export const CONSUMER_BACKLOG_BYTES = 32 * MIB;
/** How long a look at a queue waits for an earlier large publish. That may itself be waiting for the room it would make. */
export const LARGE_PUBLISH_WAIT_MS = 5000;
/** A shorter wait is only the disk catching up, which is not worth a client's alarm. */
export const BLOCKED_AFTER_MS = 500;

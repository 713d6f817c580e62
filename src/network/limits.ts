const KiB = 1024;
const MiB = 1024 * KiB;

export const MAX_MEMBERS = 256;
export const MAX_NOTICES_PER_MEMBER = 1_000_000;

/** Room for the largest message that is kept whole, and for all of a member's notices. */
export const MAX_FRAME_BYTES = 256 * MiB;
/** Messages are gathered into frames of about this size. */
export const BATCH_BYTES = 128 * KiB;
/** What a link may have sent that its neighbour has not yet stored. */
export const WINDOW_BYTES = 16 * MiB;
/** While an outbox holds more, queues keep their messages, which a consumer nearer by may yet want. */
export const OUTBOX_BYTES = 32 * MiB;
/** The most messages that one broker asks of another at a time, for one queue and selector. */
export const MAX_CREDIT = 8192;
/** Consumers that settle at least `MIN_LEAD` messages in this time are fetched as many again, beyond their room. */
export const LEAD_MS = 100;
export const MIN_LEAD = 100;
/** The most that such a lead can be, as a multiple of their prefetch. */
export const MAX_LEAD_PREFETCHES = 4;
/** The most destinations that one demand can ask to be spared, because a link on the way refuses them. */
export const MAX_EXCEPTIONS = 1024;

export const PING_MS = 2500;
export const SILENT_PINGS = 4;
/** How long subscribers that are not durable, and temporary destinations, are kept in mind once out of reach. */
export const GRACE_MS = 30_000;
/** How long a consumer that fetches one message counts as demand. */
export const POLL_MS = 5000;
/** How long a message that was fetched for the consumers here is kept for them, though others have room. */
export const KEEP_MS = 5000;
export const QUESTION_MS = 5000;

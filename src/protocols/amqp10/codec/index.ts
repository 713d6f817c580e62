// AMQP 1.0 on the wire, for both ends. It uses nothing of Node, because the client runs it in browsers.
export { addressOf, capabilityOf, parseAddress } from "./address.ts";
export { AmqpError } from "./amqp-error.ts";
export { bodyOf } from "./body.ts";
export { bodyHead } from "./body-scanner.ts";
export { toBrokerError, toErrorDetails } from "./conditions.ts";
export { decodeValue } from "./decode.ts";
export { encodeValue } from "./encode.ts";
export { amqp10Format, changeEntries, headersOf, sectionsFor } from "./format.ts";
export * from "./frame-splitter.ts";
export { type Outline, outlineMessage, textAt } from "./outline.ts";
export type * from "./performatives.ts";
export { readPerformative, readSaslFrame } from "./read-frame.ts";
export { Reader } from "./reader.ts";
export { type PayloadSink, Reassembly, STREAM_FRAME_BYTES } from "./reassembly.ts";
export { SectionReader, Sections } from "./sections.ts";
export * from "./states.ts";
export { type Coordinator, filtersFor, type Source, type Target } from "./terminus.ts";
export * from "./write-frame.ts";

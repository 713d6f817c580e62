// Every structure that a client may send or be sent, with its fields in wire order. Nothing is ever chosen by a name
// from the wire: a type code that is not here is an error.

const COMMAND = { commandId: "int", responseRequired: "bool" } as const;
const RESPONSE = { ...COMMAND, correlationId: "int" } as const;
const NAMED = { name: "string" } as const;

/** The fields of a message that are stored. */
export const MESSAGE_PROPER = {
  messageId: "MessageId",
  originalTransactionId: "transaction",
  groupId: "string",
  groupSequence: "int",
  correlationId: "string",
  persistent: "bool",
  expiration: "long",
  priority: "byte",
  replyTo: "destination",
  timestamp: "long",
  type: "string",
  content: "bytes",
  properties: "bytes",
  dataStructure: "any",
  targetConsumerId: "ConsumerId",
  compressed: "bool",
  redeliveryCounter: "int",
  brokerPath: "array",
  arrival: "long",
  userId: "string",
  viaBridge: "bool",
  droppable: "bool",
  cluster: "array",
  brokerInTime: "long",
  brokerOutTime: "long",
  firstOfGroup: "bool since 10",
} as const;
export const BLOB_PROPER = { ...MESSAGE_PROPER, url: "string", mimeType: "string", deletedByBroker: "bool" } as const;

const ADDRESSED = {
  ...COMMAND,
  producerId: "ProducerId",
  destination: "destination",
  transactionId: "transaction",
  originalDestination: "destination",
} as const;
const MESSAGE = { ...ADDRESSED, ...MESSAGE_PROPER } as const;

export const LAYOUTS = {
  WireFormatInfo: [1, { magic: "magic", version: "int", options: "bytes" }],
  BrokerInfo: [
    2,
    {
      ...COMMAND,
      brokerId: "BrokerId",
      url: "string",
      peers: "array",
      brokerName: "string",
      slave: "bool",
      master: "bool",
      faultTolerant: "bool",
      duplex: "bool",
      network: "bool",
      connectionId: "long",
      uploadUrl: "string",
      networkProperties: "string",
    },
  ],
  ConnectionInfo: [
    3,
    {
      ...COMMAND,
      connectionId: "ConnectionId",
      clientId: "string",
      password: "string",
      user: "string",
      brokerPath: "array",
      masterConnector: "bool",
      manageable: "bool",
      clientMaster: "bool",
      faultTolerant: "bool",
      failoverReconnect: "bool",
      clientIp: "string",
    },
  ],
  SessionInfo: [4, { ...COMMAND, sessionId: "SessionId" }],
  ConsumerInfo: [
    5,
    {
      ...COMMAND,
      consumerId: "ConsumerId",
      browser: "bool",
      destination: "destination",
      prefetch: "int",
      maxPending: "int",
      dispatchAsync: "bool",
      selector: "string",
      clientId: "string since 10",
      subscription: "string",
      noLocal: "bool",
      exclusive: "bool",
      retroactive: "bool",
      priority: "byte",
      brokerPath: "array",
      predicate: "any",
      network: "bool",
      optimizedAcknowledge: "bool",
      noRangeAcks: "bool",
      networkPath: "array",
    },
  ],
  ProducerInfo: [
    6,
    {
      ...COMMAND,
      producerId: "ProducerId",
      destination: "destination",
      brokerPath: "array",
      dispatchAsync: "bool",
      windowSize: "int",
    },
  ],
  TransactionInfo: [7, { ...COMMAND, connectionId: "ConnectionId", transactionId: "transaction", operation: "byte" }],
  DestinationInfo: [
    8,
    {
      ...COMMAND,
      connectionId: "ConnectionId",
      destination: "destination",
      removes: "bool",
      timeout: "long",
      brokerPath: "array",
    },
  ],
  RemoveSubscriptionInfo: [9, { ...COMMAND, connectionId: "ConnectionId", subscription: "string", clientId: "string" }],
  KeepAliveInfo: [10, COMMAND],
  ShutdownInfo: [11, COMMAND],
  RemoveInfo: [12, { ...COMMAND, objectId: "any", lastDelivered: "long" }],
  ControlCommand: [14, { ...COMMAND, command: "string" }],
  FlushCommand: [15, COMMAND],
  ConnectionError: [16, { ...COMMAND, exception: "throwable", connectionId: "ConnectionId" }],
  ConsumerControl: [
    17,
    {
      ...COMMAND,
      destination: "destination",
      close: "bool",
      consumerId: "ConsumerId",
      prefetch: "int",
      flush: "bool",
      start: "bool",
      stop: "bool",
    },
  ],
  ConnectionControl: [
    18,
    {
      ...COMMAND,
      close: "bool",
      exit: "bool",
      faultTolerant: "bool",
      resume: "bool",
      suspend: "bool",
      connectedBrokers: "string",
      reconnectTo: "string",
      rebalance: "bool",
      token: "bytes",
    },
  ],
  ProducerAck: [19, { ...COMMAND, producerId: "ProducerId", size: "int" }],
  MessagePull: [
    20,
    {
      ...COMMAND,
      consumerId: "ConsumerId",
      destination: "destination",
      timeout: "long",
      correlationId: "string",
      messageId: "MessageId",
    },
  ],
  MessageDispatch: [
    21,
    { ...COMMAND, consumerId: "ConsumerId", destination: "destination", message: "any", redeliveryCounter: "int" },
  ],
  Message: [23, MESSAGE],
  BytesMessage: [24, MESSAGE],
  MapMessage: [25, MESSAGE],
  ObjectMessage: [26, MESSAGE],
  StreamMessage: [27, MESSAGE],
  TextMessage: [28, MESSAGE],
  BlobMessage: [29, { ...ADDRESSED, ...BLOB_PROPER }],
  Response: [30, RESPONSE],
  ExceptionResponse: [31, { ...RESPONSE, exception: "throwable" }],
  DataArrayResponse: [33, { ...RESPONSE, data: "array" }],
  IntegerResponse: [34, { ...RESPONSE, result: "int" }],
  Queue: [100, NAMED],
  Topic: [101, NAMED],
  TempQueue: [102, NAMED],
  TempTopic: [103, NAMED],
  MessageId: [110, { text: "string since 10", producerId: "ProducerId", sequence: "long", brokerSequence: "long" }],
  LocalTransactionId: [111, { value: "long", connectionId: "ConnectionId" }],
  XATransactionId: [112, { formatId: "int", globalId: "bytes", branchId: "bytes" }],
  ConnectionId: [120, { value: "string" }],
  SessionId: [121, { connection: "string", value: "long" }],
  ConsumerId: [122, { connection: "string", session: "long", value: "long" }],
  ProducerId: [123, { connection: "string", value: "long", session: "long" }],
  BrokerId: [124, { value: "string" }],
} as const;

/** It is read by hand, and so has no layout. */
export const MESSAGE_ACK = 22;

export type Kind = keyof typeof LAYOUTS;

export function codeOf(kind: Kind): number {
  return LAYOUTS[kind][0];
}

export function isMessageCode(code: number): boolean {
  return code >= LAYOUTS.Message[0] && code <= LAYOUTS.BlobMessage[0];
}

/** A class name and a message, which stay text. */
export interface Throwable {
  readonly className: string | null;
  readonly message: string | null;
}

export type WireDestination = Structure<"Queue" | "Topic" | "TempQueue" | "TempTopic">;
export type TransactionId = Structure<"LocalTransactionId" | "XATransactionId">;

export interface FieldTypes {
  bool: boolean;
  "bool since 10": boolean;
  byte: number;
  int: number;
  long: number;
  magic: Uint8Array;
  string: string | null;
  "string since 10": string | null;
  bytes: Uint8Array | null;
  throwable: Throwable | null;
  array: readonly Draft[] | null;
  any: Draft | null;
  destination: WireDestination | null;
  transaction: TransactionId | null;
  BrokerId: Structure<"BrokerId"> | null;
  ConnectionId: Structure<"ConnectionId"> | null;
  SessionId: Structure<"SessionId"> | null;
  ConsumerId: Structure<"ConsumerId"> | null;
  ProducerId: Structure<"ProducerId"> | null;
  MessageId: Structure<"MessageId"> | null;
}

export type FieldType = keyof FieldTypes;
export type Layout = Readonly<Record<string, FieldType>>;
export type Fields<L> = { readonly [Name in keyof L]: FieldTypes[L[Name] & FieldType] };

export type Structure<K extends Kind = Kind> = K extends Kind
  ? { readonly kind: K } & Fields<(typeof LAYOUTS)[K][1]>
  : never;

/** A structure to be written, in which a field that is left out is null, false or 0. */
export type Draft<K extends Kind = Kind> = K extends Kind
  ? { readonly kind: K } & Partial<Fields<(typeof LAYOUTS)[K][1]>>
  : never;

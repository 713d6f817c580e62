// Numbers such as [MQTT-3.1.2-3] are statements of the MQTT 5.0 specification; [3.1.1: MQTT-3.1.3-8] is one of 3.1.1.

/** The protocol level: 3 is MQTT 3.1, and 4 is MQTT 3.1.1. */
export type Version = 3 | 4 | 5;
export type Qos = 0 | 1 | 2;

// Each packet's first byte, with the flags that it must have [MQTT-2.1.3-1].
export const CONNECT = 0x10;
export const CONNACK = 0x20;
export const PUBLISH = 0x30;
export const PUBACK = 0x40;
export const PUBREC = 0x50;
export const PUBREL = 0x62;
export const PUBCOMP = 0x70;
export const SUBSCRIBE = 0x82;
export const SUBACK = 0x90;
export const UNSUBSCRIBE = 0xa2;
export const UNSUBACK = 0xb0;
export const PINGREQ = 0xc0;
export const PINGRESP = 0xd0;
export const DISCONNECT = 0xe0;
export const AUTH = 0xf0;

export const TYPE_BITS = 0xf0;
export const DUP_FLAG = 0x08;
export const QOS_BITS = 0x06;
export const RETAIN_FLAG = 0x01;

export const MAX_REMAINING_LENGTH = 268_435_455;
/** Of a string or of binary data. */
export const MAX_FIELD_BYTES = 65_535;

export function qosOf(flags: number): Qos {
  return ((flags & QOS_BITS) >> 1) as Qos;
}

export function lowerQos(one: Qos, other: Qos): Qos {
  return one < other ? one : other;
}

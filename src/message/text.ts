const encoder = new TextEncoder();
// A leading byte order mark is part of what the sender wrote.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const strictDecoder = new TextDecoder("utf-8", { ignoreBOM: true, fatal: true });

export function encodeText(text: string): Uint8Array {
  return encoder.encode(text);
}

export function encodeTextInto(text: string, target: Uint8Array): number {
  return encoder.encodeInto(text, target).written;
}

export function decodeText(bytes: Uint8Array): string {
  return decoder.decode(bytes);
}

export function decodeIfUtf8(bytes: Uint8Array): string | undefined {
  try {
    return strictDecoder.decode(bytes);
  } catch {
    return undefined;
  }
}

// Unpacks what src/present/page/packet.c writes: a JSON header, strings and columns of numbers.

/** @typedef {{at: number, count: number, deltas: boolean}} Column */

export class Packet {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    const decoder = new TextDecoder();
    const headerEnd = bytes.indexOf(0);
    this.header = JSON.parse(decoder.decode(bytes.subarray(0, headerEnd)));
    const stringsEnd = headerEnd + 1 + this.header.stringBytes;
    this.strings = decoder.decode(bytes.subarray(headerEnd + 1, stringsEnd)).split("\0");
    this.body = bytes.subarray(stringsEnd);
  }

  /** @param {Column} column */
  numbers({ at, count, deltas }) {
    const body = this.body;
    const values = new Float64Array(count);
    for (let i = 0, previous = 0; i < count; i++) {
      let value = 0;
      let scale = 1;
      for (; body[at] & 0x80; scale *= 0x80) value += (body[at++] & 0x7f) * scale;
      value += ((body[at++] << 25) >> 25) * scale;
      values[i] = previous = deltas ? previous + value : value;
    }
    return values;
  }

  /** @param {Column} column */
  ids(column) {
    return new Int32Array(this.numbers(column));
  }

  /** @param {Column} column */
  texts(column) {
    return Array.from(this.numbers(column), (string) => this.strings[string]);
  }
}

/** @param {Uint8Array<ArrayBuffer>} deflated */
export async function inflatePacket(deflated) {
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  return new Packet(new Uint8Array(await new Response(stream).arrayBuffer()));
}

/** @param {string} base64 */
export function decodePacket(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return inflatePacket(bytes);
}

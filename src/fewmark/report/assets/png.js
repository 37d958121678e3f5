// A PNG that states its resolution, which journals check and a canvas does not write.
"use strict";

function withResolution(address, dotsPerInch) {
  const image = Uint8Array.from(atob(address.split(",")[1]), (letter) => letter.charCodeAt(0));
  const HEADER_END = 33; // the signature and the IHDR chunk
  const METRES_PER_INCH = 0.0254;

  const crc32 = (bytes) => {
    let crc = ~0;
    for (const byte of bytes) {
      crc ^= byte;
      for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc >>> 0;
  };

  // The pHYs chunk: its length, its name, dots per metre across and down, 1 for metres, and a checksum.
  const chunk = new Uint8Array(21);
  const fields = new DataView(chunk.buffer);
  fields.setUint32(0, 9);
  chunk.set(new TextEncoder().encode("pHYs"), 4);
  for (const place of [8, 12]) fields.setUint32(place, Math.round(dotsPerInch / METRES_PER_INCH));
  chunk[16] = 1;
  fields.setUint32(17, crc32(chunk.subarray(4, 17)));
  return new Blob([image.subarray(0, HEADER_END), chunk, image.subarray(HEADER_END)], { type: "image/png" });
}

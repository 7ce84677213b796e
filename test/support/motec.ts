const HEADER_BYTES = 1762;
const RECORD_BYTES = 124;
const ARRAY_TYPES = {
  '3 2': Int16Array,
  '5 4': Int32Array,
  '7 2': Float16Array,
  '7 4': Float32Array,
  '8 8': Float64Array,
};

/** Encodes a MoTeC `.ld` file. Each channel has `name` and `raw`, and may override the other fields. */
export function encodeLdFile(channels, { driver = '', venue = '' } = {}) {
  const start = Buffer.alloc(HEADER_BYTES + channels.length * RECORD_BYTES);
  start.writeUInt32LE(64, 0);
  start.writeUInt32LE(HEADER_BYTES, 8);
  start.writeUInt32LE(1_000_000, 66);
  start.writeUInt16LE(channels.length, 86);
  for (const [offset, text] of [
    [94, '09/05/2026'],
    [126, '13:28:20'],
    [158, driver],
    [350, venue],
  ])
    start.write(text, offset, 'latin1');
  let dataOffset = start.length;
  const blocks = channels.map((channel, index) => {
    const {
      name,
      raw,
      unit = '',
      kind = 3,
      bytes = 2,
      rateHz = 10,
      shift = 0,
      multiplier = 1,
      divisor = 1,
      decimals = 0,
    } = channel;
    const offset = HEADER_BYTES + index * RECORD_BYTES;
    const block = Buffer.from((ARRAY_TYPES[`${kind} ${bytes}`] ?? Int16Array).from(raw).buffer);
    const pointers = [0, index + 1 < channels.length ? offset + RECORD_BYTES : 0, dataOffset, raw.length];
    for (const [field, value] of pointers.entries()) start.writeUInt32LE(value, offset + 4 * field);
    for (const [field, value] of [kind, bytes, rateHz, shift, multiplier, divisor, decimals].entries())
      start.writeInt16LE(value, offset + 18 + 2 * field);
    start.write(name, offset + 32, 32, 'latin1');
    start.write(unit, offset + 72, 12, 'latin1');
    dataOffset += block.length;
    return block;
  });
  return Buffer.concat([start, ...blocks]);
}

import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ColumnRecordDecoder, ColumnRecordEncoder } from '../../../src/protocol/column-records';
import { ProtocolError } from '../../../src/protocol/columns';
import { getFuzzOptions } from '../../support/fuzz';

const valueKinds = [
  fc.double(),
  fc.float(),
  fc.constantFrom(0, -0, 1, 2 ** 31, -(2 ** 31), 2 ** 53, 5e-324, 1e-20),
  fc.integer().map((offsetUs) => 1.8e15 + offsetUs),
];
const recordsArbitrary = fc
  .nat(5)
  .chain((length) =>
    fc.array(fc.oneof(...valueKinds.map((kind) => fc.array(kind, { minLength: length, maxLength: length }))), {
      minLength: 1,
      maxLength: 3,
    }),
  )
  .chain((pool) =>
    fc.array(
      fc.record({
        header: fc.record({ name: fc.string({ unit: 'grapheme' }) }, { noNullPrototype: true }),
        columns: fc.array(
          fc.constantFrom(...pool).map((values) => Float64Array.from(values)),
          { maxLength: 3 },
        ),
      }),
      { maxLength: 5 },
    ),
  );

describe('column records', () => {
  it('decode to the exact values wherever the bytes are split, even if the receiver modifies earlier columns', async () => {
    await fc.assert(
      fc.property(recordsArbitrary, fc.integer({ min: 1, max: 300 }), (records, chunkBytes) => {
        const encoder = new ColumnRecordEncoder();
        const bytes = Buffer.concat(records.map(({ header, columns }) => encoder.encode(header, columns)));
        const decoder = new ColumnRecordDecoder();
        const decoded = [];
        for (let offset = 0; offset < bytes.length; offset += chunkBytes) {
          for (const record of decoder.push(bytes.subarray(offset, offset + chunkBytes))) {
            decoded.push(structuredClone(record));
            for (const column of record.columns) column.fill(7);
          }
        }
        expect(decoded).toEqual(records);
      }),
      getFuzzOptions(1, 300),
    );
  });

  it('use four bytes for a time, and none for the times of the previous record', () => {
    const timesUs = Float64Array.from({ length: 1000 }, (_, index) => 1.8e15 + index * 10_007);
    const encoder = new ColumnRecordEncoder();
    expect(encoder.encode({}, [timesUs]).length).toBeLessThan(4100);
    expect(encoder.encode({}, [timesUs.slice()]).length).toBeLessThan(100);
  });

  it('are either decoded or rejected with a ProtocolError when a byte is corrupt', () => {
    const encoder = new ColumnRecordEncoder();
    const columns = [Float64Array.of(1, 2, 3), Float64Array.of(0.1, 0.2, 0.3)];
    const valid = Buffer.concat([encoder.encode({}, columns), encoder.encode({}, columns)]);
    const errors = [...valid.keys()].flatMap((index) => {
      try {
        new ColumnRecordDecoder().push(Uint8Array.from(valid).with(index, valid[index]! ^ 0x11));
        return [];
      } catch (error) {
        return [error];
      }
    });
    expect(errors.length).toBeGreaterThan(100);
    expect(errors.filter((error) => !(error instanceof ProtocolError))).toEqual([]);
  });
});

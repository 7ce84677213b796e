import { deflateSync } from 'node:zlib';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { LogError } from '../../../src/logs/errors';
import { getFuzzOptions } from '../../support/fuzz';
import { createSamplesPart, encodeRecording, readLogFile } from '../../support/logs';

const fuzzOptions = getFuzzOptions(3, 500);

const FILES = [
  '"Beacon Markers","0.5"\n\n"Time","Speed","Lap"\n"s","km/h",""\n"0.0","1.5","1"\n"0.5","2","2"\n"1.0","3","2"\n',
  'Time (msec);a (bar);a (psi)\r\n0;1,5;2\r\n10;1,25;\r\n20;1.000,5;3\r\n30;1;1\r\n',
  'car,timestamp,name,value,unit,lap\na,2025-01-02T03:04:05Z,x,1,V,1\nb,2025-01-02T03:04:06.5Z,y,2,,2\n',
  'Date\tTime\tv\n25/09/2025\t23:59:59\t1\n26/09/2025\t00:00:00\t2\n',
  '"Interval"|"ms"|0|0|1,"v"|"G"|-2.0|2.0|25\n5,1\n6,\n7,-0\n',
  'vehicle,signal,timestamp_us,value\na,"x\ny",1,NaN\na,b,9007199254740991,1\na,b,9007199254740991,2\n',
  'vehicle,timestamp_us,a [m],b\ncar,1,2,3\ncar,2,,4\n',
  '{"time_ms":1,"a":{"b":[1,2]},"mode":"Idle"}\n{"time_ms":2,"a":{"b":[3,4]},"mode":"Run"}\n',
  'millis:1,temp: 20.5 C\nmillis:2,temp:21\necu rpm=9i 1800000000000000000\n',
  '{"timestamp":1,"vehicle_id":"a","name":"x","value":1}\n{"timestamp":2,"vehicle_id":"a","name":"x","value":2}\n',
];
const FRAGMENTS = [
  ...'",;\t|\n\r #-.:e0[](){}\'\0',
  '',
  '""',
  '1e999',
  '9007199254740991',
  'NaN',
  'time',
  'null',
  '12:30',
  '\n\n',
];
const editsArbitrary = fc.array(
  fc.tuple(fc.nat(), fc.constantFrom(0, 0, 1, 2, 9, 999), fc.constantFrom(...FRAGMENTS)),
  {
    maxLength: 6,
  },
);
const applyEdits = (text, edits) =>
  edits.reduce(
    (result, [position, deleteCount, fragment]) =>
      result.slice(0, position % (result.length + 1)) +
      fragment +
      result.slice((position % (result.length + 1)) + deleteCount),
    text,
  );

/** Asserts that `file` gives a valid log or a LogError, after a finite number of ambiguities. */
async function expectValidResult(file, choice = 0) {
  const overrides = {};
  for (let ambiguityCount = 0; ; ambiguityCount++) {
    const { log, ambiguity } = await readLogFile(file, overrides).catch((error) => {
      if (error instanceof LogError) return {};
      throw error;
    });
    if (ambiguity?.option === 'encoding' && overrides.encoding) return;
    if (ambiguity) {
      expect(ambiguityCount).toBeLessThan(8);
      overrides[ambiguity.option] = ambiguity.choices[choice % ambiguity.choices.length].value;
      continue;
    }
    for (const { id, signals, lapMarksUs } of log?.vehicles ?? []) {
      expect(id !== '' && lapMarksUs.every(Number.isFinite)).toBe(true);
      for (const { name, carUs, values } of signals) {
        expect(name !== '' && values.length > 0 && values.length === carUs.length).toBe(true);
        expect(carUs.every((us, index) => Number.isInteger(us) && (index === 0 || us >= carUs[index - 1]))).toBe(true);
      }
    }
    return;
  }
}

test('a corrupted text file never crashes the reader', async () => {
  const property = fc.property(fc.constantFrom(...FILES), editsArbitrary, fc.nat(9), (file, edits, choice) =>
    expectValidResult(applyEdits(file, edits), choice),
  );
  await fc.assert(property, fuzzOptions);
});

test('a recording with a corrupted frame that passes its checksum never crashes the reader', async () => {
  const start = await encodeRecording([createSamplesPart('a', 'x', [[1, 1]])]);
  const beforeEnd = start.subarray(0, 16 + start.readUInt32LE(12));
  const header = fc.constantFrom(
    '{"kind":"samples","vehicle":"a","name":"x","unit":"m"}',
    '{"kind":"vehicle","vehicle":"a","lapMarksUs":[2,1],"extras":{}}',
    '{"kind":"end","frames":1}',
  );
  const columns = fc.oneof(
    fc.uint8Array({ maxLength: 40 }),
    fc.nat(3).map((count) => new Uint8Array(18 * count)),
  );
  const encodeUint32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
  const property = fc.property(
    header,
    editsArbitrary,
    columns,
    fc.constantFrom(0, 0, 0, -1, 18, 2 ** 31),
    (json, edits, bytes, lengthError) => {
      const text = Buffer.from(applyEdits(json, edits.slice(4)));
      const compressed = deflateSync(Buffer.concat([encodeUint32(text.length + lengthError), text, bytes]));
      return expectValidResult(Buffer.concat([beforeEnd, encodeUint32(compressed.length), compressed]));
    },
  );
  await fc.assert(property, fuzzOptions);
});

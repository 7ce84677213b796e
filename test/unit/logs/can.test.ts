import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { LogError, MissingFileError } from '../../../src/logs/errors';
import { createMutatedTextArbitrary, getFuzzOptions } from '../../support/fuzz';
import { formatDiagnostics, listLogSamples, parseLog, readLogFile } from '../../support/logs';

const DBC = 'BO_ 291 Motor: 8 ECU\n SG_ Speed : 0|16@1+ (0.5,0) [0|0] "rpm" ECU\nVAL_ 291 Speed 0 "Stopped";\n';
const options = { dbcFiles: [{ name: 'car.dbc', bytes: Buffer.from(DBC) }] };
const CANDUMP = '(0.500000) can0 123#0200\n(0.600000) can0 123#R\n(0.700000) can0 456#00\n(1.000000) can0 123##10401\n';
const ASC = `date Mon Oct 25 19:00:55.020 2021
base hex  timestamps absolute
Begin Triggerblock Mon Oct 25 19:00:55.020 2021
   0.000000 Start of measurement
   0.500000 1  123             Rx   d 2 02 00  Length = 0 BitCount = 0 ID = 291
   0.550000 1  ErrorFrame
   0.600000 1  123             Rx   r
   0.700000 1  456             Rx   d 1 00
   0.900000 1  123             TxRq d 2 04 01
   1.000000 CANFD   1 Tx        123  Motor     1 0 2  2 04 01   102203  130   303000 0
End TriggerBlock
`;
const DECIMAL_ASC =
  'base dec timestamps relative\r\n0.5 1 291 Rx d 2 2 0\r\n0.2 1 1110 Rx d 1 0\r\n0,3 1 291 Rx d 2 4 1\r\n';

test.each([
  ['candump', CANDUMP],
  ['candump after a title, with CRLF', `Run 3\n\n${CANDUMP}`.replaceAll('\n', '\r\n')],
  ['ASC', ASC],
  ['ASC in decimal with relative times', DECIMAL_ASC],
])('%s gives its samples, units and undefined ids', async (_, text) => {
  const log = await parseLog(text, options);
  expect(listLogSamples(log)).toEqual([
    ['log', 'Motor.Speed', 500_000, 1],
    ['log', 'Motor.Speed', 1_000_000, 130],
  ]);
  expect(log.vehicles[0].signals[0]).toMatchObject({ unit: 'rpm', states: [[0, 'Stopped']] });
  expect(formatDiagnostics(log)).toContain('left out: 1 frame whose id is in no DBC file: 0x456.');
});

test('reports damaged lines and a truncated end', async () => {
  const log = await parseLog(`${ASC}1.1 1 123 Rx d 8 00 00\n1.2 1 123 Rx d 2 0`, options);
  expect(log.isTruncated).toBe(true);
  expect(formatDiagnostics(log)).toMatch(/1 line with no readable frame.*\(line 12\)\.\n.*Line 13: the file ends/);
  expect(listLogSamples(log)).toHaveLength(2);
});

test.each([
  ['no DBC file', undefined, "needs the car's DBC file"],
  ['a file that is not a DBC file', 'notes', 'other.dbc defines no CAN message'],
  ["another car's DBC file", DBC.replace('291', '7'), 'other.dbc decodes none of the frames'],
])('asks for the DBC file when given %s', async (_, text, message) => {
  const result = readLogFile(CANDUMP, { dbcFiles: text ? [{ name: 'other.dbc', bytes: Buffer.from(text) }] : [] });
  await expect(result).rejects.toThrow(MissingFileError);
  await expect(result).rejects.toThrow(message);
});

test('refuses frames without times', async () => {
  await expect(readLogFile('can0 123 [2] 02 00\n', options)).rejects.toThrow('Record the log with "candump -L"');
});

test('does not interleave the frames before and after a restart of the clock', async () => {
  const text = [1, 2, 3, 4, 1, 2]
    .map((seconds, index) => `(${seconds}.0) can0 123#0${(2 * index).toString(16)}00\n`)
    .join('');
  expect((await readLogFile(text, options)).ambiguity.option).toBe('restarts');
  const log = await parseLog(text, { ...options, restarts: 'append' });
  expect([...log.vehicles[0].signals[0].values]).toEqual([0, 1, 2, 3, 4, 5]);
});

test('a damaged log is read with valid times, or refused', async () => {
  const texts = createMutatedTextArbitrary(
    [CANDUMP, ASC, DECIMAL_ASC],
    [...'#x(). \n', 'FF', '9'.repeat(30), 'CANFD '],
  );
  await fc.assert(
    fc.asyncProperty(texts, (text) =>
      readLogFile(text, options).then(
        ({ log }) => !log || listLogSamples(log).every(([, , carUs]) => Number.isSafeInteger(carUs)),
        (error) => error instanceof LogError,
      ),
    ),
    getFuzzOptions(1, 300),
  );
});

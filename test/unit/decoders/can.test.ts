import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BitField } from '../../../src/decoders/can/bit-field';
import { CanDatabase, DbcError, MAX_DBC_BYTES } from '../../../src/decoders/can/can-database';
import { CanDecoder } from '../../../src/decoders/can/can-decoder';
import { parseCandumpLine, parseJsonFrame, parseSlcanLine } from '../../../src/decoders/can/frame-parsers';
import { createMutatedTextArbitrary, getFuzzOptions } from '../../support/fuzz';

const DBC = `VERSION ""
NS_ :
\tCM_
\tVAL_
BU_: ECU
VAL_TABLE_ Switch 1 "On" 0 "Off" ;
BO_ 291 Motor: 8 ECU
 SG_ Speed : 0|16@1+ (0.5,0) [0|0] "rpm" ECU
 SG_ Temp : 23|8@0- (1,-40) [0|0] "°C" ECU
 SG_ Mode : 24|2@1+ (2,1) [0|0] "" ECU
 SG_ Fan : 24|1@1+ (1,0) [0|0] "" ECU
 SG_ Power : 32|32@1- (1,0) [0|0] "kW" ECU
BO_ 2147483939 Cells: 3 ECU
 SG_ Bank M : 0|8@1+ (1,0) [0|0] "" ECU
 SG_ First m0 : 8|16@1+ (1,0) [0|0] "mV" ECU
 SG_ Second m1 : 8|16@1+ (1,0) [0|0] "mV" ECU
CM_ SG_ 291 Speed "A 13" wheel; over two lines:
BO_ 5 Quoted: 8 ECU
and the end";
UNKNOWN_SECTION_ 1 2 3;
BA_ "SystemSignalLongSymbol" SG_ 291 Power "Power_at_the_output_of_the_inverter";
VAL_ 291 Mode 0 "Idle" 1 "Drive \\"A\\"" ;
VAL_ 291 Fan Switch;
SIG_VALTYPE_ 291 Power : 1;
`;

const createDatabase = (...texts) =>
  new CanDatabase(texts.map((text, index) => ({ name: `${index}.dbc`, bytes: Buffer.from(text, 'latin1') })));

function decodeLines(database, ...lines) {
  const decoder = new CanDecoder(database, ({ name }) => name);
  return lines.map((line) => {
    const values = {};
    const error = decoder.decodeFrame(parseCandumpLine(line), (name, value) => {
      values[name] = value;
    });
    return error ?? values;
  });
}

const getDescriptions = (database, id) => database.findMessage({ id, data: [] }).descriptions;

describe('DBC files', () => {
  test('decode overlapping, big-endian and float signals, despite odd comments and unknown sections', () => {
    const database = createDatabase(DBC);
    expect(database.problems).toEqual([]);
    expect(decodeLines(database, 'can0 123#E803FE010000C03F', 'can0 005#00')).toEqual([
      {
        'Motor.Speed': 500,
        'Motor.Temp': -42,
        'Motor.Mode': 3,
        'Motor.Fan': 1,
        'Motor.Power_at_the_output_of_the_inverter': 1.5,
      },
      'undefined id',
    ]);
  });

  test.each([
    ['Windows-1252', Buffer.from(DBC, 'latin1')],
    ['UTF-8', Buffer.from(DBC)],
    ['UTF-8 with a byte-order mark and CRLF', Buffer.from(`\ufeff${DBC.replaceAll('\n', '\r\n')}`)],
    ['UTF-16', Buffer.from(`\ufeff${DBC}`, 'utf16le')],
  ])('give units and scaled state names in %s', (_, bytes) => {
    expect(getDescriptions(new CanDatabase([{ name: 'car.dbc', bytes }]), 291).slice(1, 4)).toEqual([
      { name: 'Motor.Temp', unit: '°C' },
      {
        name: 'Motor.Mode',
        states: [
          [1, 'Idle'],
          [3, 'Drive "A"'],
        ],
      },
      {
        name: 'Motor.Fan',
        states: [
          [0, 'Off'],
          [1, 'On'],
        ],
      },
    ]);
  });

  test('keep 11-bit and 29-bit ids apart, and follow the multiplexer', () => {
    expect(decodeLines(createDatabase(DBC), '00000123#00100E', '00000123#01110E', '00000123#02110E')).toEqual([
      { 'Cells.Bank': 0, 'Cells.First': 3600 },
      { 'Cells.Bank': 1, 'Cells.Second': 3601 },
      'undefined multiplexer value',
    ]);
  });

  test('give the signals that a short frame covers', () => {
    expect(decodeLines(createDatabase(DBC), '123#E803FE', '123#E8', '00000123#')).toEqual([
      { 'Motor.Speed': 500, 'Motor.Temp': -42 },
      'too short',
      'too short',
    ]);
  });

  test('keep the same id on two buses apart', () => {
    expect(decodeLines(createDatabase(DBC), 'can0 123#0200', 'can1 123#0400', 'can0 123#0600')).toEqual([
      { 'Motor.Speed': 1 },
      { 'can1.Motor.Speed': 2 },
      { 'Motor.Speed': 3 },
    ]);
  });

  test('report each unreadable statement with its line, and load the rest', () => {
    const database = createDatabase(`BO_ 1 A: 8 ECU
 SG_ NoOrder : 0|8 (1,0) [0|0] "" ECU
 SG_ BadFactor : 0|8@1+ (0.1x,0) [0|0] "" ECU
 SG_ Outside : 510|8@1+ (1,0) [0|0] "" ECU
 SG_ Orphan m1 : 0|8@1+ (1,0) [0|0] "" ECU
 SG_ Half : 0|16@1+ (1,0) [0|0] "" ECU
 SG_ Good : 0|8@1+ (1,0) [0|0] "" ECU
BO_ 0x2 B: 8 ECU
 SG_ OfB : 0|8@1+ (1,0) [0|0] "" ECU
SIG_VALTYPE_ 1 Half : 1;`);
    expect(database.problems.map((problem) => /line (\d+)/.exec(problem)[1])).toEqual(['2', '3', '4', '5', '6', '8']);
    expect(database.problems[1]).toBe(
      '0.dbc, line 3: the factor and offset of BadFactor must be numbers. This signal is left out.',
    );
    expect(decodeLines(database, '001#0700')).toEqual([{ 'A.Good': 7 }]);
  });

  test('never give two signals one name', () => {
    const signal = ' SG_ X : 0|8@1+ (1,0) [0|0] "" ECU\n';
    const database = createDatabase(`BO_ 1 A: 8 ECU\n${signal}${signal}`, `BO_ 1 B: 8 ECU\nBO_ 2 A: 8 ECU\n${signal}`);
    expect(database.problems).toEqual([
      '1.dbc, line 1: 0x001 is already defined in 0.dbc, line 1. This message is left out.',
    ]);
    expect(decodeLines(database, '001#05', '002#06')).toEqual([{ 'A.X': 5, 'A.X.2': 5 }, { 'A_0x002.X': 6 }]);
  });

  test('are refused if they have no message, or are too large', () => {
    expect(() => createDatabase('time,speed\n0,1')).toThrow('0.dbc defines no CAN message');
    const bytes = new Uint8Array(MAX_DBC_BYTES + 1);
    expect(() => new CanDatabase([{ name: 'big.dbc', bytes }])).toThrow('big.dbc exceeds the limit of 32 MiB');
  });

  test('either load and decode any frame, or are refused, after any damage', async () => {
    const fragments = [
      ...'":;|@(),- \n',
      'M',
      'm1M',
      '999999999999',
      '1e999',
      'BO_ ',
      'SG_ ',
      '\nSG_MUL_VAL_ 2147483939 Bank First 0-9;\n',
    ];
    await fc.assert(
      fc.property(createMutatedTextArbitrary([DBC], fragments), fc.uint8Array({ maxLength: 9 }), (text, data) => {
        let database: CanDatabase;
        try {
          database = createDatabase(text);
        } catch (error) {
          return error instanceof DbcError;
        }
        const names = [];
        const decoder = new CanDecoder(database, ({ name }) => name);
        for (const isExtended of [false, true])
          decoder.decodeFrame({ id: 291, isExtended, data }, (name) => names.push(name));
        return new Set(names).size === names.length;
      }),
      getFuzzOptions(1, 500),
    );
  });
});

test('a value table with no name does not stop the rest of a DBC from loading', () => {
  const database = createDatabase(
    'VAL_TABLE_\n(Switch 1 "On";\nBO_ 291 Motor: 8 ECU\n SG_ Speed : 0|8@1+ (1,0) [0|0] "" ECU\n',
  );
  const names = [];
  const frame = { id: 291, isExtended: false, data: Uint8Array.of(7) };
  new CanDecoder(database, ({ name }) => name).decodeFrame(frame, (name) => names.push(name));
  expect(names).toEqual([expect.stringContaining('Speed')]);
});

test('a bit field has the value of its bits read one at a time', async () => {
  const layouts = fc.record({
    startBit: fc.nat(400),
    bitCount: fc.integer({ min: 1, max: 64 }),
    isLittleEndian: fc.boolean(),
    encoding: fc.constantFrom('unsigned', 'signed', 'float'),
  });
  await fc.assert(
    fc.property(layouts, fc.uint8Array({ minLength: 64, maxLength: 64 }), (layout, data) => {
      if (layout.encoding === 'float') layout = { ...layout, bitCount: layout.bitCount > 32 ? 64 : 32 };
      const { startBit, bitCount, isLittleEndian, encoding } = layout;
      const positions = [isLittleEndian ? startBit + bitCount - 1 : startBit];
      while (positions.length < bitCount)
        positions.push(positions.at(-1) + (!isLittleEndian && positions.at(-1) % 8 === 0 ? 15 : -1));
      const raw = BigInt(`0b${positions.map((bit) => (data[bit >> 3] >> (bit & 7)) & 1).join('')}`);
      const { buffer } = BigUint64Array.of(raw);
      const expected = {
        unsigned: Number(raw),
        signed: Number(BigInt.asIntN(bitCount, raw)),
        float: new (bitCount === 32 ? Float32Array : Float64Array)(buffer)[0],
      }[encoding];
      const field = new BitField(layout);
      expect(field.minFrameBytes).toBe((Math.max(...positions) >> 3) + 1);
      const actual = field.readValue(data);
      if (Number.isSafeInteger(expected) || encoding === 'float') expect(actual).toBe(expected);
      else expect(actual / expected).toBeCloseTo(1, 14);
    }),
    getFuzzOptions(2, 2000),
  );
});

describe('frame formats', () => {
  const toHex = (value, digitCount) => value.toString(16).toUpperCase().padStart(digitCount, '0');
  const normalize = (frame) => ({ id: frame.id, isExtended: frame.isExtended, data: Array.from(frame.data) });

  test('all give the frame that was written', async () => {
    const frames = fc.boolean().chain((isExtended) =>
      fc.record({
        id: fc.nat(isExtended ? 2 ** 29 - 1 : 0x7ff),
        isExtended: fc.constant(isExtended),
        data: fc.array(fc.nat(255), { maxLength: 8 }),
      }),
    );
    await fc.assert(
      fc.property(frames, ({ id, isExtended, data }) => {
        const idText = toHex(id, isExtended ? 8 : 3);
        const bytes = data.map((byte) => toHex(byte, 2));
        const hex = bytes.join('');
        const parsed = [
          parseCandumpLine(`(1631416514.717133) can0 ${idText}#${hex}\r`),
          parseCandumpLine(`(1.5) can0 ${idText}##1${hex.toLowerCase()} R`),
          parseCandumpLine(`  can0  ${idText}   [${data.length}]  ${bytes.join(' ')}`),
          parseSlcanLine(`${isExtended ? 'T' : 't'}${idText}${data.length}${hex}\r`),
          parseSlcanLine(`${isExtended ? 'D' : 'd'}${idText}${data.length}${hex}EA5F`),
          parseJsonFrame({ canId: id, data, extended: isExtended }),
          parseJsonFrame({ id: `0x${idText}`, data: bytes.join(' '), is_extended_id: isExtended }),
        ];
        expect(parsed.map(normalize)).toEqual(parsed.map(() => ({ id, isExtended, data })));
        expect(parsed[0].timeUs).toBe(1631416514717133);
      }),
      getFuzzOptions(3),
    );
  });

  test('give no data for remote and error frames, and nothing for damaged ones', () => {
    const noData = [parseCandumpLine('can0 123#R'), parseCandumpLine('can0 20000004#00'), parseSlcanLine('r1238')];
    expect(noData).toEqual(['no data', 'no data', 'no data']);
    const damaged = [
      ...['can0 123#ABC', 'can0 FFF#00', 'can0 123 [3] 00 11', '12#00'].map(parseCandumpLine),
      ...['t1232AA', 't1232AABBC', 'temp', 'T123'].map(parseSlcanLine),
      ...[{ id: 1 }, { id: -1, data: [] }, { id: 1, data: [256] }, { id: '12', data: [] }].map(parseJsonFrame),
    ];
    expect(damaged.filter(Boolean)).toEqual([]);
  });

  test('never give an invalid frame for a damaged line', async () => {
    const lines = [
      '(1.000001) can0 123#0011',
      'can0 12345678 [2] 00 11',
      't1232AABB',
      'B123456789000102030405060708090A0B',
    ];
    await fc.assert(
      fc.property(createMutatedTextArbitrary(lines, [...'#R()[] .0Fg\0', '##']), (line) =>
        [parseCandumpLine(line), parseSlcanLine(line)].every(
          (frame) =>
            typeof frame !== 'object' || (frame.id < (frame.isExtended ? 2 ** 29 : 2 ** 11) && frame.data.length <= 64),
        ),
      ),
      getFuzzOptions(4, 1000),
    );
  });
});

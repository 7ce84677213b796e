import { expect, test } from 'vitest';
import { formatDiagnostics, parseLog } from '../../support/logs';
import { encodeLdFile } from '../../support/motec';

const SPEED = { name: 'Speed', rateHz: 1, raw: new Array(12).fill(1) };
const createLdxFile = (...times) => ({
  name: 'run.ldx',
  bytes: Buffer.from(`<?xml version="1.0"?><LDXFile><Layers><Layer><MarkerBlock><MarkerGroup Name="Beacons">
    ${times.map((time) => `<Marker ClassName="BCN" Time="${time}"/>`).join('')}<Marker ClassName="NOTE" Time="5"/>
    </MarkerGroup></MarkerBlock></Layer></Layers></LDXFile>`),
});

test('channels of every number type are scaled, and have their units and times', async () => {
  const log = await parseLog(
    encodeLdFile(
      [
        { name: 'Engine RPM', unit: 'rpm', raw: [1000, -2], multiplier: 6, divisor: 10, decimals: -1 },
        { name: 'Oil', unit: '°C', raw: [803, 804], kind: 5, bytes: 4, decimals: 1, rateHz: 3 },
        ...[
          [7, 2],
          [7, 4],
          [8, 8],
        ].map(([kind, bytes]) => ({ name: 'Float', raw: [1.5, -0.25], kind, bytes })),
      ],
      { driver: 'Driver', venue: 'Nürburgring' },
    ),
  );
  expect(log.vehicles[0].signals.map(({ name, unit, carUs, values }) => [name, unit, carUs[1], ...values])).toEqual([
    ['Engine RPM', 'rpm', 100_000, 6000, -12],
    ['Oil', '°C', 333_333, 80.3, 80.4],
    ...['Float', 'Float (2)', 'Float (3)'].map((name) => [name, undefined, 100_000, 1.5, -0.25]),
  ]);
  expect(log.details).toEqual({ driver: 'Driver', venue: 'Nürburgring', date: '2026-05-09 13:28:20' });
});

test('a channel whose values cannot be known is refused by name, and the others are read', async () => {
  const channels = [
    { name: 'Shifted', raw: [1], shift: 5 },
    { name: 'Odd', raw: [1], kind: 9 },
    { name: 'Empty', raw: [] },
    { name: 'Stopped', raw: [1], rateHz: 0 },
  ];
  const log = await parseLog(encodeLdFile([...channels, SPEED]));
  expect(log.vehicles[0].signals.map(({ name }) => name)).toEqual(['Speed']);
  expect(formatDiagnostics(log)).toMatch(
    /offset.*"Shifted".*\n.*unknown type.*"Odd".*\n.*no samples.*"Empty".*\n.*damaged.*"Stopped"/,
  );
});

test('laps come from the .ldx file, or else from the beacon channel', async () => {
  const file = encodeLdFile([
    SPEED,
    { name: 'Beacon', rateHz: 1, raw: [0, 0, -1, 16_384 + 136, 100, 0, -1, 16_384, 56, -1, 32_767 - 249, 100] },
  ]);
  const readMarksUs = async (ldxFile) => (await parseLog(file, { ldxFile })).vehicles[0].lapMarksUs;
  expect(await readMarksUs(undefined)).toEqual([1_136_000, 7_750_000]);
  expect(await readMarksUs(createLdxFile())).toEqual([1_136_000, 7_750_000]);
  expect(await readMarksUs(createLdxFile('9.00000000000000000e+06', 2_500_000, 99e6))).toEqual([2_500_000, 9_000_000]);
  const damaged = await parseLog(file, { ldxFile: { name: 'run.ldx', bytes: Buffer.from('<LDXFile><Layers>') } });
  expect(formatDiagnostics(damaged)).toContain('left out: The lap marks: run.ldx is not valid XML');
});

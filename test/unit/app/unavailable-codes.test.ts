import { expect, test } from 'vitest';
import { createTelemetryStore, mergeBatch } from '../../../src/app/session/telemetry';
import { maskSummary } from '../../../src/app/session/unavailable-codes';
import { getUnavailableCodes } from '../../../src/protocol/named-values';
import { SampleCollector } from '../../../src/relay/alarms/sample-collector';
import { createColumns } from '../../../src/series/columns';

const description = {
  signals: [
    { name: 'speed', unit: 'kph', states: [[287.6, 'SNA']] },
    {
      name: 'temp',
      unit: 'C',
      states: [
        [-40, 'TEMP_SNA'],
        [215, 'HI'],
      ],
    },
    { name: 'count', states: [[255, 'Not available']] },
    {
      name: 'gear',
      states: [
        [1, 'P'],
        [2, 'R'],
        [7, 'SNA'],
      ],
    },
    { name: 'flag', states: [[1, 'INVALID']] },
  ],
};

test('only a measurement has codes for no value', () => {
  expect(Object.fromEntries(getUnavailableCodes(description))).toEqual({ speed: [287.6], temp: [-40], count: [255] });
});

test.each([0, 1, 2])('a code is stored as NaN once, if its description arrives before batch %i', (describedIndex) => {
  const telemetry = createTelemetryStore();
  const batches = [createColumns([1, 2, 3], [50, 287.6, 52]), createColumns([4, 5], [287.6, 54])];
  for (const [index, columns] of [...batches, batches[0]].entries()) {
    if (index === describedIndex) telemetry.setState({ descriptions: new Map([['car', description]]) });
    mergeBatch(telemetry, {
      vehicle: 'car',
      clock: { offsetUs: 0, segments: [] },
      signals: [{ name: 'speed', columns }],
    });
  }
  const series = telemetry.getState().vehicles.get('car').signals.get('speed');
  expect([...series.slice().values]).toEqual([50, Number.NaN, 52, Number.NaN, 54]);
  expect([...batches[0].values]).toEqual([50, 287.6, 52]);
});

test('a summary bucket that reaches a code is empty', () => {
  const summary = { min: Float64Array.of(1, 2), max: Float64Array.of(3, 287.6) };
  maskSummary(summary, [287.6]);
  expect([[...summary.min], [...summary.max]]).toEqual([
    [1, Infinity],
    [3, -Infinity],
  ]);
});

test("the relay's alarms receive a code as NaN", () => {
  const collector = new SampleCollector(() => description);
  collector.configure({
    channels: [],
    alarms: [{ id: 'a', name: 'Fast', kind: 'limit', signal: 'speed', above: 200 }],
  });
  collector.addSamples([50, 287.6].map((value) => ({ vehicle: 'car', name: 'speed', value, carUs: 1, ingestUs: 1 })));
  expect(collector.takeRows().rowsByVehicle.get('car').values).toEqual([50, Number.NaN]);
});

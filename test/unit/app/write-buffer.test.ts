import { expect, test } from 'vitest';
import { WriteBuffer } from '../../../src/app/features/recording/write-buffer';
import { Session } from '../../../src/app/session/session';
import { createColumns } from '../../../src/series/columns';

test('the save interval of feature state grows with its size, up to two minutes', () => {
  const session = new Session(60e6, () => ({ nowUs: () => 1 }));
  const buffer = new WriteBuffer(session, () => 0);
  const intervalsS = [1e3, 1e6, 1e7].map((characters) => {
    session.persistedState.register('laps', { save: () => 'x'.repeat(characters), restore() {} });
    buffer.peek(true).markWritten();
    return Math.round(buffer.stateSaveIntervalMs / 1000);
  });
  expect(intervalsS).toEqual([11, 50, 120]);
});

test('feature state is written again only after it changes', () => {
  const session = new Session(60e6, () => ({ nowUs: () => 1 }));
  const buffer = new WriteBuffer(session, () => 0);
  const writtenStates = ['lap 1', 'lap 1', 'lap 2'].map((state) => {
    session.persistedState.register('laps', { save: () => state, restore() {} });
    const { batch, markWritten } = buffer.peek(true);
    markWritten();
    return batch.changedStates;
  });
  expect(writtenStates).toEqual([[['laps', 'lap 1']], [], [['laps', 'lap 2']]]);
});

test('a large buffer is split into several writes with each sample once, and only the last has coverage', () => {
  let nowMs = 0;
  const session = new Session(60e6, () => ({ nowUs: () => 1 }));
  const buffer = new WriteBuffer(session, () => nowMs);
  const coverage = [{ vehicle: 'car', pattern: 'x', spans: [{ fromUs: 0, toUs: 240_000, kind: 'backfilled' }] }];
  for (let fromUs = 0; fromUs < 240_000; fromUs += 40_000) {
    const timeUs = Array.from({ length: 40_000 }, (_, index) => fromUs + index);
    const signals = [{ name: 'x', columns: createColumns(timeUs, timeUs) }];
    buffer.add({ vehicle: 'car', clock: { offsetUs: 0, segments: [] }, signals });
  }
  session.telemetry.setState({ coverage });
  nowMs = 10_000;
  expect(buffer.exceedsWriteSize).toBe(true);
  const writes = [0, 1, 2].map(() => {
    const { batch, isLast, markWritten } = buffer.peek(false);
    markWritten();
    const { timeUs } = batch.packets[0].columns;
    return [timeUs[0], timeUs.length, isLast, batch.coverage];
  });
  expect(writes).toEqual([
    [0, 80_000, false, []],
    [80_000, 80_000, false, []],
    [160_000, 80_000, true, coverage],
  ]);
  expect(buffer.peek(false).batch.packets).toEqual([]);
});

test('a full buffer drops only its oldest samples, even during a write, and claims no coverage of them', () => {
  let nowUs = 0;
  const session = new Session(60e6, () => ({ nowUs: () => nowUs }));
  const buffer = new WriteBuffer(session, () => nowUs);
  const addMillionSamples = () => {
    const timeUs = new Float64Array(1e6).map((_, index) => nowUs + index);
    nowUs += 1e6;
    const columns = { timeUs, values: timeUs, segmentIds: new Uint16Array(1e6) };
    buffer.add({ vehicle: 'car', clock: { offsetUs: 0, segments: [] }, signals: [{ name: 'x', columns }] });
  };
  session.telemetry.setState({
    coverage: [{ vehicle: 'car', pattern: 'x', spans: [{ fromUs: 0, toUs: 6e6, kind: 'live' }] }],
  });
  addMillionSamples();
  const slowWrite = buffer.peek(false);
  for (let count = 0; count < 5; count++) addMillionSamples();
  slowWrite.markWritten();
  const { packets, coverage } = buffer.peek(false, Number.POSITIVE_INFINITY).batch;
  expect([packets[0].columns.timeUs[0], packets[0].columns.timeUs.length]).toEqual([2e6, 4e6]);
  expect(coverage[0].spans).toEqual([{ fromUs: 2e6, toUs: 6e6, kind: 'live' }]);
  expect(buffer.droppedCount).toBe(2e6);
});

/** Compares the disk history with a list of every sample, through evictions from memory, deletions and kills. */
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { IntervalSet } from '../../../src/time/interval-set';
import { MS_US, SECOND_US } from '../../../src/time/units';
import { openTestHistory, readReplaySamples, START_US } from '../../support/disk-history';
import { getFuzzOptions } from '../../support/fuzz';

const VEHICLES = ['car', 'kart'];
const NAMES = ['speed', 'rpm', 'cell.0'];
const WATERMARK_LAG_US = 300 * MS_US;

const fractionArbitrary = fc.integer({ min: 0, max: 100 }).map((percent) => percent / 100);
const rangeFields = { from: fractionArbitrary, to: fractionArbitrary, vehicle: fc.constantFrom(...VEHICLES) };
const createStep = (weight, type, fields = {}) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }),
});
const stepArbitrary = fc.oneof(
  createStep(8, 'ingest', { seconds: fc.constantFrom(0.1, 1, 7, 45), count: fc.constantFrom(0, 3, 60, 1500) }),
  createStep(4, 'replay', { ...rangeFields, patterns: fc.constantFrom(['*'], ['speed'], ['cell.*', 'rpm']) }),
  createStep(2, 'read', { ...rangeFields, bucketUs: fc.constantFrom(300 * MS_US, SECOND_US, 20 * SECOND_US) }),
  createStep(1, 'delete', rangeFields),
  createStep(1, 'outage'),
  createStep(2, 'commit'),
  createStep(2, 'restart', { isKilled: fc.boolean() }),
);

const isInSpans = (spans, timeUs) => spans.some(({ fromUs, toUs }) => fromUs <= timeUs && timeUs < toUs);
const formatSamples = (samples) =>
  samples.map(({ vehicle, name, ingestUs, carUs, value }) => `${ingestUs} ${vehicle} ${name} ${carUs} ${value}`).sort();

class Model {
  samples = [];
  /** What the store must report as missing. */
  missing = new Map(VEHICLES.map((vehicle) => [vehicle, new IntervalSet([{ fromUs: 0, toUs: START_US }])]));
  sequence = 0;

  constructor(history, options) {
    this.history = history;
    this.options = options;
  }

  markMissing(span, vehicles = VEHICLES) {
    for (const vehicle of vehicles) this.missing.get(vehicle).add(span);
  }

  getSpan({ from, to }) {
    const getTimeUs = (fraction) =>
      Math.round(START_US - SECOND_US + fraction * (this.history.watermarkUs - START_US + SECOND_US));
    return { fromUs: getTimeUs(Math.min(from, to)), toUs: getTimeUs(Math.max(from, to)) };
  }

  /** Samples arrive out of order, but never before the watermark. */
  ingest({ seconds, count }) {
    const { history } = this;
    const startUs = history.nowUs;
    for (let index = 1; index <= count; index++) {
      const sequence = ++this.sequence;
      const arrivalUs = startUs + Math.round((seconds * SECOND_US * index) / count);
      const ingestUs = Math.max(history.watermarkUs, arrivalUs - ((sequence * 7919) % 250) * MS_US);
      const value = sequence % 97 === 0 ? Number.NaN : (sequence % 211) / 10;
      const vehicle = VEHICLES[sequence % 5 === 0 ? 1 : 0];
      this.samples.push(history.append({ vehicle, name: NAMES[sequence % 3], ingestUs, carUs: sequence, value }));
    }
    const { watermarkUs } = history;
    history.advanceTo(startUs + seconds * SECOND_US);
    history.watermarkUs = Math.max(watermarkUs, history.nowUs - WATERMARK_LAG_US);
  }

  async replay(step) {
    const { history } = this;
    const { fromUs } = this.getSpan(step);
    const { watermarkUs } = history;
    const { patterns } = step;
    const vehicles = step.to < 0.5 ? VEHICLES : [step.vehicle];
    const names = { '*': NAMES, speed: ['speed'], 'cell.*': ['cell.0', 'rpm'] }[patterns[0]];
    const expected = this.samples.filter(
      ({ vehicle, name, ingestUs }) => vehicles.includes(vehicle) && names.includes(name) && ingestUs >= fromUs,
    );
    const replay = history.openReplay(fromUs, Number.POSITIVE_INFINITY, { vehicles, patterns });
    // These are live samples, which the replay must not repeat.
    this.ingest({ seconds: 0.1, count: 6 });
    await history.settle();
    const samples = await readReplaySamples(replay);
    expect(formatSamples(samples)).toEqual(formatSamples(expected));
    expect(samples.every(({ ingestUs }, index) => index === 0 || ingestUs >= samples[index - 1].ingestUs)).toBe(true);
    const expectedMissing = vehicles.flatMap((vehicle) => this.missing.get(vehicle).slice(fromUs, watermarkUs));
    expect(replay.confirmRange(fromUs, watermarkUs).missing).toEqual(new IntervalSet(expectedMissing).slice());
  }

  async read(step) {
    const { archive } = this.history;
    const { vehicle, bucketUs } = step;
    const span = this.getSpan(step);
    const vehicleSamples = this.samples.filter((sample) => sample.vehicle === vehicle);
    const windows = await Array.fromAsync(archive.readSamples({ vehicle, ...span }, 500));
    const samples = windows.flatMap(({ blocks }) =>
      blocks.flatMap(({ name, ingestUs, carUs, values }) =>
        Array.from(values, (value, index) => ({
          vehicle,
          name,
          ingestUs: ingestUs[index],
          carUs: carUs[index],
          value,
        })),
      ),
    );
    expect(formatSamples(samples)).toEqual(
      formatSamples(vehicleSamples.filter(({ ingestUs }) => isInSpans([span], ingestUs))),
    );
    const { missing } = await archive.confirmRange(vehicle, span);
    expect(missing).toEqual(this.missing.get(vehicle).slice(span.fromUs, span.toUs));
    const activeSpans = await archive.listActiveSpans(vehicle, span);
    expect(samples.filter(({ ingestUs }) => !isInSpans(activeSpans, ingestUs))).toEqual([]);

    const summaries = await Array.fromAsync(archive.readSummaries({ vehicle, ...span }, bucketUs));
    expect(summaries.map(({ name }) => name)).toEqual(
      expect.arrayContaining([...new Set(samples.map(({ name }) => name))]),
    );
    for (const { name, fromUs, min, max, sampleCounts } of summaries) {
      const buckets = Map.groupBy(
        vehicleSamples.filter((sample) => sample.name === name),
        ({ ingestUs }) => Math.floor((ingestUs - fromUs) / bucketUs),
      );
      const expected = Array.from(min, (_, index) => {
        const values = (buckets.get(index) ?? []).map(({ value }) => value);
        const finite = values.filter(Number.isFinite).sort((a, b) => a - b);
        return `${finite[0] ?? Number.NaN} ${finite.at(-1) ?? Number.NaN} ${values.length}`;
      });
      expect(Array.from(min, (_, index) => `${min[index]} ${max[index]} ${sampleCounts[index]}`)).toEqual(expected);
    }
  }

  async delete(step) {
    const span = this.getSpan(step);
    await this.history.archive.deleteRange(step.vehicle, span);
    this.samples = this.samples.filter(
      ({ vehicle, ingestUs }) => vehicle !== step.vehicle || !isInSpans([span], ingestUs),
    );
    this.markMissing(span, [step.vehicle]);
  }

  async outage() {
    const { history } = this;
    const span = { fromUs: history.watermarkUs, toUs: history.nowUs + 3 * SECOND_US };
    history.store.openGap(span.fromUs);
    history.advanceTo(span.toUs);
    history.store.closeGap(span.toUs);
    this.markMissing(span);
  }

  async commit() {
    await this.history.archive.confirmRange('car', { fromUs: 0, toUs: 0 });
  }

  /** A kill leaves the files between a commit and its compaction, and loses the samples after the commit. */
  async restart({ isKilled }) {
    const { history } = this;
    await this.commit();
    const { watermarkUs } = history;
    let { directory } = history;
    if (isKilled) {
      const committedCount = this.samples.length;
      directory = history.copyFiles();
      this.ingest({ seconds: 0.1, count: 3 });
      this.samples.length = committedCount;
    }
    await history.close();
    const nowUs = history.nowUs + 2 * SECOND_US;
    this.markMissing({ fromUs: watermarkUs, toUs: nowUs });
    this.history = await openTestHistory({ ...this.options, directory, nowUs });
    expect(this.history.loggedWarnings.filter((code) => code !== 'near_limit')).toEqual([]);
  }
}

test('returns each sample once and reports each loss, across memory, disk and kills', {
  timeout: 120_000,
}, async () => {
  const optionsArbitrary = fc.record({
    // The shortest window puts the boundary with memory after the watermark.
    windowUs: fc.constantFrom(100 * MS_US, 5 * SECOND_US, 600 * SECOND_US),
  });
  let killCount = 0;
  await fc.assert(
    fc.asyncProperty(
      optionsArbitrary,
      fc.array(stepArbitrary, { minLength: 12, maxLength: 24 }),
      async (options, steps) => {
        const model = new Model(await openTestHistory(options), options);
        try {
          for (const step of steps) await model[step.type](step);
          await model.replay({ from: 0, to: 0, patterns: ['*'] });
          killCount += steps.filter(({ isKilled }) => isKilled).length;
        } finally {
          await model.history.close();
        }
      },
    ),
    { ...getFuzzOptions(5, 20), endOnFailure: true },
  );
  expect(killCount).toBeGreaterThan(5);
});

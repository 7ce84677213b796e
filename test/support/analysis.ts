import { VehicleAnalysis } from '../../src/analysis';
import { Projection } from '../../src/analysis/laps/projection';
import { createColumns } from '../../src/series/columns';
import { Series } from '../../src/series/series';

export const secondsToUs = (seconds) => Math.round(seconds * 1e6);
export const createSpan = (fromS, toS) => ({ fromUs: secondsToUs(fromS), toUs: secondsToUs(toS) });

/** A `VehicleAnalysis` and its input series, as the page holds them. Samples are `[seconds, value, segment?]`. */
export class AnalysisFixture {
  signals = new Map();
  nowS = 0;
  /** The engine's clock advances 1 ms on each read, so a time budget is a number of steps. */
  stepCount = 0;

  constructor(config, saved = undefined) {
    this.analysis = new VehicleAnalysis(this.signals, { saved, clockMs: () => this.stepCount++ });
    this.analysis.configure(config);
  }

  mergeSamples(samplesByName) {
    for (const [name, samples] of Object.entries(samplesByName)) {
      if (samples.length === 0) continue;
      if (!this.signals.has(name)) this.signals.set(name, new Series());
      const getColumn = (getField) => samples.map(getField);
      this.signals.get(name).merge(
        createColumns(
          getColumn(([seconds]) => secondsToUs(seconds)),
          getColumn(([, value]) => value),
          getColumn(([, , segment]) => segment ?? 0),
        ),
      );
      for (const [seconds] of samples) this.nowS = Math.max(this.nowS, seconds);
    }
    return this;
  }

  runUntilIdle(nowS = this.nowS) {
    this.nowS = nowS;
    for (let callCount = 0; this.analysis.update(secondsToUs(nowS), 1_000); callCount++)
      if (callCount > 1_000) throw new Error('update() still reports pending work after 1,000 calls');
    return this;
  }

  /** Delivers all samples in one batch. */
  deliverAll(samplesByName) {
    return this.mergeSamples(samplesByName).runUntilIdle();
  }

  /** Delivers samples in time order, in batches of half a second. */
  deliverLive(samplesByName, afterEach = () => {}) {
    const batches = new Map();
    for (const [name, samples] of Object.entries(samplesByName)) {
      for (const sample of samples) {
        const slot = Math.floor(sample[0] * 2);
        if (!batches.has(slot)) batches.set(slot, {});
        batches.get(slot)[name] ??= [];
        batches.get(slot)[name].push(sample);
      }
    }
    for (const [, batch] of [...batches].sort(([a], [b]) => a - b)) afterEach(this.deliverAll(batch));
    return this;
  }

  evictUntil(toS, fromS = Number.NEGATIVE_INFINITY) {
    const evicted = createSpan(fromS, toS);
    this.analysis.beginEviction(evicted);
    for (const series of this.signals.values()) series.remove(evicted);
    this.analysis.endEviction();
    return this.runUntilIdle();
  }

  /** Returns a channel's samples as `[seconds, value]` pairs. */
  getSamples(name) {
    const { timeUs, values } = this.analysis.channels.get(name).slice();
    return Array.from(timeUs, (atUs, index) => [atUs / 1e6, values[index]]);
  }

  getNewestValue(name) {
    return this.getSamples(name).at(-1)[1];
  }
}

/** Returns the samples of each signal whose time in seconds satisfies `predicate`. */
export function filterByTime(samplesByName, predicate) {
  return Object.fromEntries(
    Object.entries(samplesByName).map(([name, samples]) => [name, samples.filter(([seconds]) => predicate(seconds))]),
  );
}

const projection = new Projection({ latitude: 52, longitude: -1 });

/** A circular track, driven anticlockwise. Integer values of `turns` are on the start line. */
export function createCircularTrack(radiusM) {
  return {
    line: {
      kind: 'line',
      latitude: 'lat',
      longitude: 'lon',
      left: projection.toPosition({ x: radiusM - 10, y: 0 }),
      right: projection.toPosition({ x: radiusM + 10, y: 0 }),
    },
    getPosition: (turns) =>
      projection.toPosition({ x: radiusM * Math.cos(2 * Math.PI * turns), y: radiusM * Math.sin(2 * Math.PI * turns) }),
  };
}

import { createCarTimeConverter } from '../../src/series/car-clock';
import { createSeededRandom, sampleUniform } from '../../src/sim/random';
import { FAULTS } from './fault-schedule';
import { SimulatedNetwork } from './simulated-network';
import { SimulatedPage } from './simulated-page';

const FLUSH_INTERVAL_SEC = 0.1;
/** The furthest that a sample may be drawn from when it was measured, in addition to the uplink's jitter. */
const PLACEMENT_TOLERANCE_US = 150_000;

/** An ECU with its own clock. It sends two signals in a fast frame, and one in a slow frame. */
class SimulatedEcu {
  /** Incremented by each step of the clock. */
  bootCount = 0;
  bootLoop: { periodUs: number; nextBootUs: number } | undefined;
  /** The frames that wait for an upload, while the ECU is out of radio range. */
  backlog: object[][] | undefined;
  private frameCount = 0;

  constructor(
    readonly name: string,
    private readonly rateHz: number,
    public offsetUs: number,
    private nextUs: number,
  ) {}

  restart(atUs: number) {
    this.offsetUs = 1000 - atUs;
    this.bootCount++;
  }

  /** Yields the frames that are measured up to `nowUs`. */
  *generateFrames(nowUs: number) {
    for (; this.nextUs <= nowUs; this.nextUs += 1e6 / this.rateHz) {
      if (this.bootLoop && this.nextUs >= this.bootLoop.nextBootUs) {
        this.restart(this.nextUs);
        this.bootLoop.nextBootUs = this.nextUs + this.bootLoop.periodUs;
      }
      const suffixes = this.frameCount++ % this.rateHz === 0 ? ['a', 'b', 'slow'] : ['a', 'b'];
      yield suffixes.map((suffix) => ({
        vehicle: 'car',
        name: `${this.name}_${suffix}`,
        carUs: this.nextUs + this.offsetUs,
        measuredUs: this.nextUs,
        bootCount: this.bootCount,
        // The value identifies a sample of a signal, since timestamps repeat.
        value: this.frameCount,
      }));
    }
  }
}

/** Each function starts an event, and may return a function that ends it. */
const CLOCK_EVENTS = {
  loneRestart: ({ ecu, network }) => ecu.restart(network.nowUs - 10_000),
  carRestart({ ecus, network }) {
    for (const ecu of ecus) ecu.restart(network.nowUs - 10_000);
  },
  clockStep({ ecu, pickRandom }) {
    ecu.offsetUs += pickRandom([-47e6, 33e6, 7200e6]);
    ecu.bootCount++;
  },
  bootLoop({ ecu, network, pickRandom }) {
    ecu.bootLoop = { periodUs: pickRandom([0.8e6, 0.8e6, 0.5e6, 1.7e6]), nextBootUs: network.nowUs };
    return () => {
      ecu.bootLoop = undefined;
    };
  },
  lateUpload({ ecu, publishFrame }) {
    ecu.backlog = [];
    return () => {
      for (const frame of ecu.backlog) publishFrame(frame, 0);
      ecu.backlog = undefined;
    };
  },
};

/** Compares the page's store with the samples that were published in the range [`fromUs`, `toUs`) of ingest time. */
function findViolations(page: SimulatedPage, published, { fromUs, toUs }, toleranceUs: number): string[] {
  const { signals, clock } = page.vehicle;
  const toCarUs = createCarTimeConverter(clock);
  const violations = new Map<string, string>();
  for (const [name, samples] of Map.groupBy(published, (sample) => sample.name)) {
    const { timeUs, values, segmentIds } = signals.get(name).slice();
    const indexesByValue = Map.groupBy(values.keys(), (index) => values[index]);
    let previous: { bootCount: number; index: number } | undefined;
    for (const { value, carUs, createdUs, measuredUs, bootCount } of samples.toSorted((a, b) => a.value - b.value)) {
      if (createdUs < fromUs || createdUs >= toUs) continue;
      const report = (violation: string) =>
        violations.getOrInsert(violation, `${violation}: ${name} at ${((measuredUs - fromUs) / 1e6).toFixed(2)}`);
      const [index, duplicateIndex] = indexesByValue.get(value) ?? [];
      if (duplicateIndex !== undefined) report('a sample is stored twice');
      if (index === undefined) {
        report('a sample is missing');
        continue;
      }
      if (Math.abs(timeUs[index] + clock.offsetUs - measuredUs) > toleranceUs) report('a sample is misplaced');
      if (Math.round(toCarUs(timeUs[index], segmentIds[index])) !== carUs) report('a car timestamp has changed');
      if (previous && (segmentIds[index] === segmentIds[previous.index]) !== (bootCount === previous.bootCount))
        report(bootCount === previous.bootCount ? 'a line breaks without a step' : 'a line joins across a step');
      previous = { bootCount, index };
    }
  }
  return [...violations.values()];
}

/**
 * Runs the production client, packet builder and store through one random schedule of clock events, link faults and
 * reloads, for a vehicle with three clocks. The server retains every sample. Returns the violated invariants.
 */
export function runClockSchedule(seed: number) {
  const random = createSeededRandom(seed, 2);
  const randomBetween = (low, high) => sampleUniform(random, low, high);
  const pickRandom = (list) => list[Math.floor(random() * list.length)];
  const network = new SimulatedNetwork({ seed, windowSec: 120 });
  const fromUs = network.nowUs;
  const jitterUs = pickRandom([0, 10_000, 40_000]);
  const reorderingUs = pickRandom([0, 0, 50_000]);
  const ecus = [0, pickRandom([0, -5e6, 3600e6]), pickRandom([-5e6, 20e6 - fromUs])].map(
    (offsetUs, index) => new SimulatedEcu(`ecu${index}`, pickRandom([10, 20]), offsetUs, fromUs + index * 3000),
  );
  const publishFrame = (frame, delayUs) => {
    const createdUs = network.nowUs + delayUs;
    const samples = frame.map((sample) => ({ ...sample, createdUs }));
    network.publishSamples(samples, delayUs + random() * reorderingUs);
  };
  let startEvent: (() => void) | undefined;
  const sendFrames = () => {
    startEvent?.();
    for (const ecu of ecus) {
      for (const frame of ecu.generateFrames(network.nowUs)) {
        if (ecu.backlog) ecu.backlog.push(frame);
        else publishFrame(frame, Math.round(random() * jitterUs));
      }
    }
  };
  const steps: string[] = [];
  const logStep = (name: string) => steps.push(`${name} at ${((network.nowUs - fromUs) / 1e6).toFixed(2)}`);

  network.runFor(randomBetween(0.5, 6), sendFrames);
  const page = new SimulatedPage(network, { transport: pickRandom(['sse', 'sse', 'ws']) });
  logStep('open');
  const runPage = (seconds: number) => {
    for (let elapsedSec = 0; elapsedSec < seconds; elapsedSec += FLUSH_INTERVAL_SEC) {
      network.runFor(FLUSH_INTERVAL_SEC, sendFrames);
      if (!network.isAsleep) page.flush(FLUSH_INTERVAL_SEC * 1e6);
    }
  };
  const runRandomFault = () => {
    const name = pickRandom(['none', 'reload', 'reload', 'cut', 'cut', 'silence', 'stall', 'cutResponses', 'sleep']);
    const seconds = pickRandom([0.3, 1, 3, 8]) * randomBetween(0.7, 1.3);
    logStep(`${name} for ${seconds.toFixed(2)} s`);
    if (name === 'reload') return page.reload(() => network.runFor(seconds, sendFrames));
    const endFault = FAULTS[name]?.({ network, randomBetween });
    runPage(seconds);
    endFault?.();
  };
  for (let round = 0; round < 2; round++) {
    runPage(randomBetween(3, 5));
    const name = pickRandom(Object.keys(CLOCK_EVENTS));
    const ecu = pickRandom(ecus);
    let endEvent: (() => void) | undefined;
    // The event starts before, during or after the fault.
    const eventUs = network.nowUs + randomBetween(0, 4e6);
    startEvent = () => {
      if (network.nowUs < eventUs) return;
      startEvent = undefined;
      logStep(`${name} of ${ecu.name}`);
      endEvent = CLOCK_EVENTS[name]({ ecu, ecus, network, pickRandom, publishFrame });
    };
    runPage(randomBetween(0, 2));
    runRandomFault();
    runPage(Math.max(0, (eventUs - network.nowUs) / 1e6) + randomBetween(0.1, 3));
    endEvent?.();
  }
  const toUs = network.nowUs + 2e6;
  runPage(12);
  network.client.close();
  const violations = findViolations(page, network.published, { fromUs, toUs }, PLACEMENT_TOLERANCE_US + jitterUs);
  return { violations, steps, page, network };
}

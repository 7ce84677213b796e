import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { GapList } from '../../../src/relay/history/gap-list';
import { BrokerSync } from '../../../src/relay/ingest/broker-sync';
import { IngestWatermark } from '../../../src/relay/ingest/ingest-watermark';

const MESSAGE_BYTES = 250;
const STEP_US = 10_000;
const REPORT_STEPS = 150;
const QUEUE_SIZE = 1000;

interface Phase {
  stepCount: number;
  /** Messages in each step of 10 ms. */
  publishCount: number;
  readCount: number;
}

/**
 * Runs `phases` through a broker that drops messages once its queue and `socketCount` messages of socket buffers are
 * full. Returns the times of the drops, and the missing spans as a stream's heartbeats would confirm them.
 */
async function runBroker(
  phases: Phase[],
  { hasCounter = true, socketCount = 150, isLoopback = false, latencySteps = 0, queueSize = QUEUE_SIZE } = {},
) {
  let step = 0;
  const clock = () => 1e9 + step * STEP_US;
  const queue = [];
  const inFlight = [];
  const droppedUs = [];
  const reportListeners = [];
  const dropCounter = { count: 0, readNextCount: () => new Promise((resolve) => reportListeners.push(resolve)) };
  const broker = {
    queueSize,
    dropCounter: hasCounter ? dropCounter : undefined,
    hasLoopbackBuffers: () => isLoopback,
    awaitRoundTrip: () => new Promise((resolve) => queue.push(resolve)),
  };
  const gaps = new GapList();
  const watermark = new IngestWatermark(gaps);
  const sync = new BrokerSync(broker, watermark, clock, { warnThrottled() {} });
  watermark.handleSubscribed(0);
  sync.reset();
  const missing = [];
  let confirmedUs = 1e8;
  const idle = { publishCount: 0, readCount: 5000 };
  for (const phase of [{ ...idle, stepCount: 60 }, ...phases, { ...idle, stepCount: 2 * REPORT_STEPS }]) {
    for (const endStep = step + phase.stepCount; step < endStep; step++) {
      const acceptedCount = Math.max(0, Math.min(phase.publishCount, queueSize + socketCount - queue.length));
      if (acceptedCount < phase.publishCount) droppedUs.push(clock());
      for (let index = 0; index < acceptedCount; index++) queue.push(undefined);
      if (step % 10 === 0) void sync.runRoundTrip();
      inFlight.push(queue.splice(0, phase.readCount));
      for (const reply of inFlight.length > latencySteps ? inFlight.shift() : [])
        if (reply) await reply(true);
        else sync.recordMessage(MESSAGE_BYTES);
      if (step % REPORT_STEPS === 0) {
        dropCounter.count = droppedUs.length;
        for (const resolve of reportListeners.splice(0)) await resolve(dropCounter.count);
      }
      const watermarkUs = Math.max(confirmedUs, watermark.getWatermarkUs(clock()));
      missing.push(...gaps.findMissingSpans(confirmedUs, watermarkUs, 0));
      confirmedUs = watermarkUs;
    }
  }
  expect(clock() - confirmedUs).toBeLessThan(1e6);
  const unreportedUs = droppedUs.filter((atUs) => !missing.some(({ fromUs, toUs }) => fromUs <= atUs && atUs < toUs));
  return { droppedUs, unreportedUs, missing };
}

const createStall = (stepCount, publishCount) => [{ stepCount, publishCount, readCount: 0 }];
const createFlow = (publishCount) => [{ stepCount: 100, publishCount, readCount: 5000 }];

test.each([
  ['a stall of 2 s with a full queue', createStall(200, 10), {}, true],
  ['a stall of 20 ms with a full queue', createStall(2, 600), {}, true],
  ['a burst that exceeds the loopback buffers', createStall(10, 1200), { isLoopback: true, socketCount: 9000 }, true],
  ['a burst that the loopback buffers absorb', createStall(10, 500), { isLoopback: true, socketCount: 9000 }, false],
  ['a stall with few messages', createStall(450, 2), {}, false],
  ['a stall with a large queue', createStall(200, 150), { queueSize: 1e6 }, false],
  ['a high rate without a backlog', createFlow(500), {}, false],
  ['a high rate on a link with high latency', createFlow(50), { latencySteps: 40 }, false],
])('whether %s is reported as missing', async (_, phases, options, expected) => {
  for (const hasCounter of [true, false]) {
    const { missing, unreportedUs } = await runBroker(phases, { ...options, hasCounter });
    expect([missing.length > 0, unreportedUs]).toEqual([expected, []]);
  }
});

test('every drop lies in a missing span, and with a drop counter a run without drops has none', async () => {
  const phaseArbitrary = fc.record({
    stepCount: fc.integer({ min: 1, max: 12 }),
    publishCount: fc.integer({ min: 0, max: 600 }),
    readCount: fc.constantFrom(0, 100, 300, 1000),
  });
  const outcomes = new Set();
  await fc.assert(
    fc.asyncProperty(
      fc.array(phaseArbitrary, { minLength: 1, maxLength: 6 }),
      fc.record({ hasCounter: fc.boolean(), socketCount: fc.constantFrom(150, 600, 5000) }),
      async (phases, options) => {
        const { droppedUs, unreportedUs, missing } = await runBroker(phases, options);
        outcomes.add(droppedUs.length > 0);
        expect(unreportedUs).toEqual([]);
        if (options.hasCounter && droppedUs.length === 0) expect(missing).toEqual([]);
      },
    ),
    { seed: 15, numRuns: 200 },
  );
  expect(outcomes.size).toBe(2);
});

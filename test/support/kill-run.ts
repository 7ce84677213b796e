/** Kills a relay under load again and again, and then compares its disk history with what it had received. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { connectAsync } from 'mqtt';
import { createMessageDecoder } from '../../src/protocol/messages';
import { MS_US } from '../../src/time/units';
import { startPitwall } from './pitwall';

const SIGNAL_COUNT = 50;
const getNowUs = () => Date.now() * MS_US;

/** Yields the decoded messages of a stream. */
async function* readMessages(relay, query) {
  const response = await fetch(`${relay.url}/live/sse?vehicle_id=car&signals=*&frames=columns&${query}`);
  const decode = createMessageDecoder();
  let buffered = '';
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (buffered + text).split('\n');
    buffered = lines.pop();
    for (const line of lines) if (line.startsWith('data: {')) yield decode(line.slice('data: '.length));
  }
}

/** Adds each live sample's ingest time to `ingestTimes`, by its value, until the relay is killed. */
async function observeLiveSamples(messages, ingestTimes) {
  try {
    for await (const { type, values, ingestUs } of messages)
      if (type === 'samples') for (const [index, value] of values.entries()) ingestTimes.set(value, ingestUs[index]);
  } catch (error) {
    if (error.message !== 'terminated') throw error;
  }
}

/**
 * Returns the counts of samples that are wrong in each way, and for each kill, how long before it the oldest lost sample
 * was ingested and the missing span starts.
 */
export async function runKills({ killCount, samplesPerSecond, getUptimeMs, beforeKill }) {
  const directory = mkdtempSync(join(tmpdir(), 'pitwall-kills-'));
  // The timestamps are sequence numbers, from which no unit can be inferred.
  const startRelay = () => startPitwall(['serve', '--data-dir', directory, '--time-unit', 'us']);
  const ingestTimes = new Map();
  const killTimesUs = [];
  const startUs = getNowUs();
  let sequence = 0;
  try {
    for (let killIndex = 0; killIndex < killCount; killIndex++) {
      const relay = await startRelay();
      const car = await connectAsync(relay.mqttUrl, { reconnectPeriod: 0 });
      car.on('error', () => {});
      const messages = readMessages(relay, 'backfill=0');
      await messages.next();
      const observed = observeLiveSamples(messages, ingestTimes);
      const startMs = performance.now();
      const firstSequence = sequence;
      for (let elapsedMs = 0; elapsedMs < getUptimeMs(killIndex); elapsedMs = performance.now() - startMs) {
        while (sequence - firstSequence < (elapsedMs * samplesPerSecond) / 1000) {
          const name = `s${++sequence % SIGNAL_COUNT}`;
          const row = { vehicle_id: 'car', name, timestamp: startUs + sequence, value: sequence };
          car.publish(`query/live/car/${name}`, JSON.stringify(row));
        }
        await setTimeout(10);
      }
      await beforeKill?.(relay);
      killTimesUs.push(getNowUs());
      await relay.stop('SIGKILL');
      await Promise.all([observed, car.endAsync(true)]);
    }

    const relay = await startRelay();
    const storedCounts = new Map();
    const missing = [];
    let changedCount = 0;
    for (let fromUs = startUs, isTruncated = true; isTruncated;) {
      for await (const message of readMessages(relay, `since=${fromUs}&until=now`)) {
        if (message.type === 'account') {
          missing.push(...message.missing);
          [fromUs, isTruncated] = [message.toUs, message.truncated];
        }
        for (const [index, value] of message.values?.entries() ?? []) {
          storedCounts.set(value, (storedCounts.get(value) ?? 0) + 1);
          const ingestUs = message.ingestUs[index];
          const isExact =
            message.carUs[index] === startUs + value && message.names[index] === `s${value % SIGNAL_COUNT}`;
          if (!isExact || ingestUs !== (ingestTimes.get(value) ?? ingestUs)) changedCount++;
        }
      }
    }
    await relay.stop();

    const findMissingSpan = (timeUs) => missing.find(({ fromUs, toUs }) => fromUs <= timeUs && timeUs < toUs);
    const lostTimesUs = [...ingestTimes].filter(([value]) => !storedCounts.has(value)).map(([, ingestUs]) => ingestUs);
    const kills = killTimesUs.map((killUs) => {
      const span = findMissingSpan(killUs);
      const oldestLostUs = lostTimesUs.find((timeUs) => span && findMissingSpan(timeUs) === span) ?? killUs;
      return { isReported: span !== undefined, lostUs: killUs - oldestLostUs, missingUs: killUs - span?.fromUs };
    });
    return {
      kills,
      storedCount: storedCounts.size,
      lostCount: lostTimesUs.length,
      unreportedCount: lostTimesUs.filter((timeUs) => !findMissingSpan(timeUs)).length,
      duplicateCount: storedCounts.values().reduce((sum, count) => sum + count - 1, 0),
      changedCount,
    };
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

import { expect, it } from 'vitest';
import { encodeControlMessage, PROTOCOL_VERSION } from '../../../src/protocol/messages';
import { GapList } from '../../../src/relay/history/gap-list';
import { IngestWatermark } from '../../../src/relay/ingest/ingest-watermark';
import { SimulatedNetwork } from '../../support/simulated-network';

/**
 * Connects a client to a mock relay that has no samples. Its confirmed ranges come from the real relay's ingest
 * watermark.
 */
function connectToMockRelay(options: Partial<Parameters<SimulatedNetwork['connect']>[1]>) {
  const network = new SimulatedNetwork();
  const gaps = new GapList();
  const watermark = new IngestWatermark(gaps);
  const confirmRange = (fromUs, toUs) => ({ fromUs, toUs, missing: gaps.findMissingSpans(fromUs, toUs, fromUs) });
  const streams = new Set();
  watermark.handleSubscribed(network.nowUs);
  const openRequest = ({ url }, listener) => {
    const stream = { query: new URL(url).searchParams, listener };
    streams.add(stream);
    return { setPaused() {}, close: () => streams.delete(stream) };
  };
  const serveStream = (stream) => {
    const { query, listener } = stream;
    const now = { nowUs: network.nowUs, brokerConnected: watermark.isConnected };
    const send = (message) => listener.onData([`data: ${encodeControlMessage(message)}\n\n`], 1);
    const watermarkUs = watermark.getWatermarkUs(network.nowUs);
    if (stream.fromUs === undefined) {
      stream.fromUs = network.nowUs;
      listener.onHeaders(200, 'text/event-stream');
      const relayInfo = { version: PROTOCOL_VERSION, instance: 'one', vehicles: ['car'], windowUs: 600e6 };
      send({ type: 'hello', ...relayInfo, ...now, liveFromUs: network.nowUs });
    } else if (query.has('until')) {
      const confirmedRange = confirmRange(Number(query.get('since')), Number(query.get('until')));
      if (confirmedRange.toUs <= watermarkUs)
        send({ type: 'account', ...confirmedRange, rows: 0, truncated: false, unavailable: false });
      else if (confirmedRange.fromUs < watermarkUs)
        send({ type: 'progress', ...confirmRange(confirmedRange.fromUs, watermarkUs) });
    } else if (network.nowUs % 1e6 === 0) {
      const confirmedRange = confirmRange(stream.fromUs, Math.max(stream.fromUs, watermarkUs));
      stream.fromUs = confirmedRange.toUs;
      send({ type: 'heartbeat', ...confirmedRange, ...now });
    }
  };
  const runFor = (seconds) =>
    network.runFor(seconds, () => {
      if (watermark.isConnected) watermark.recordRoundTrip(network.nowUs);
      for (const stream of streams) serveStream(stream);
    });
  runFor(10);
  return { network, watermark, runFor, client: network.connect(undefined, { openRequest, ...options }) };
}

it.each([
  [0.1, 1, 60e6],
  [0.1, 1, 0],
  [0.1, 10, 60e6],
  [5, 1, 60e6],
])(
  'marks as lost a broker outage that starts %d s after connecting and lasts %d s (first window %d µs)',
  (startSec, durationSec, firstWindowUs) => {
    const { network, watermark, runFor, client } = connectToMockRelay({ firstWindowUs });
    runFor(startSec);
    const downUs = network.nowUs;
    watermark.handleDisconnected();
    runFor(durationSec);
    expect(client.getStatus()).toMatchObject({
      state: 'reconnecting',
      detail: expect.stringContaining('lost its broker'),
    });
    const upUs = network.nowUs;
    watermark.handleSubscribed(upUs);
    runFor(10);
    const lost = client.getCoverage()[0].spans.filter(({ kind }) => kind === 'lost');
    expect(lost).toHaveLength(1);
    expect(lost[0].fromUs).toBeLessThanOrEqual(downUs);
    expect(lost[0].toUs).toBeGreaterThanOrEqual(upUs);
    expect(network.getCoverageSeconds()).toMatchObject({ lost: expect.closeTo(durationSec, -0.1), pending: 0 });
    expect(client.getStatus().state).toBe('car-silent');
  },
);

it('sends a relay no cursor before 1970, however early sinceUs is', () => {
  const { client, runFor } = connectToMockRelay({ sinceUs: 0 });
  runFor(1);
  expect(client.getRequestLog().find(({ origin }) => origin === 'backfill')).toMatchObject({
    cursorUs: 1,
    outcome: 'done',
  });
});

it('calls onBackfilled for a first window before the relay confirms its last half second', () => {
  const outcomes = [];
  const onBackfilled = () => outcomes.push(client.getRequestLog().find(({ origin }) => origin === 'backfill').outcome);
  const { runFor, client } = connectToMockRelay({ firstWindowUs: 5e6, onBackfilled });
  runFor(3);
  expect([outcomes[0], outcomes.at(-1)]).toEqual(['open', 'done']);
});

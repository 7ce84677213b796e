import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parseTimeUs } from '../../src/protocol/signal';
import { StreamReader } from '../../src/protocol/stream-reader';
import { flattenSampleEvents, readInChunks } from '../support/read-stream';
import { getSamplePath } from '../support/samples';
import { SimulatedNetwork } from '../support/simulated-network';

const readCapture = (name) => readFileSync(getSamplePath(`mapache/${name}`));

/** Extracts each complete sample from a capture, independently of `StreamReader`. */
function extractExpectedSamples(bytes) {
  return [...bytes.toString().matchAll(/\{"id"[^{}]*\}/g)]
    .map(([text]) => JSON.parse(text))
    .map((record) => ({
      name: record.name,
      carUs: record.timestamp,
      ingestUs: parseTimeUs(record.created_at),
      value: record.value,
      record,
    }));
}

it.each([
  ['sse-first-connect.txt', ['array-start', 'array-end']],
  ['sse-resume.txt', ['array-start', 'array-end']],
  ['sse-cut-backfill.txt', ['array-start']],
  ['sse-empty-backfill.txt', ['array-start', 'array-end']],
  ['sse-keepalive.txt', ['array-start', 'array-end', 'keepalive', 'keepalive']],
])('reads %s for any chunk sizes', (name, expectedEventTypes) => {
  const bytes = readCapture(name);
  for (const sizes of [[1], [2], [7, 1, 300], [241], [4096], [bytes.length]]) {
    const events = readInChunks(bytes, sizes);
    expect(events.filter(({ type }) => !type)).toMatchObject(extractExpectedSamples(bytes));
    expect(events.filter(({ type }) => type).map(({ type }) => type)).toEqual(expectedEventTypes);
  }
});

it('reads the WebSocket frames', () => {
  const bytes = readCapture('ws-frames.jsonl');
  const events = flattenSampleEvents(new StreamReader(true).readFrames(bytes.toString().split(/(?<=\n)/)));
  expect(events.filter(({ type }) => !type)).toMatchObject(extractExpectedSamples(bytes));
  expect(new Set(events.map(({ lane }) => lane))).toEqual(new Set([undefined, 'replay', 'live']));
});

it("reports the service's error message for each rejection, and reads its history window", () => {
  const recorded = JSON.parse(readCapture('http-replies.json'));
  const responses = Array.isArray(recorded) ? recorded : Object.values(recorded).find(Array.isArray);
  const rejections = responses.filter(({ status, body }) => status >= 400 && body?.startsWith('{'));
  expect(rejections.length).toBeGreaterThan(8);
  for (const { status, body } of rejections) {
    const network = Object.assign(new SimulatedNetwork(), { intercept: () => ({ status, body }) });
    const client = network.connect();
    network.runFor(0.1);
    expect(client.getStatus().detail).toContain(JSON.parse(body).error);
  }
  const stats = responses.find((response) => response.case === 'stats at capacity');
  const network = Object.assign(new SimulatedNetwork(), {
    intercept: ({ url }) => url.pathname === '/live/stats' && stats,
  });
  const client = network.connect();
  network.runFor(0.2);
  expect(client.getStatus().serverWindowUs).toBe(2e6);
});

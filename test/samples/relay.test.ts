import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { expect, test } from 'vitest';
import { formatTimeUs, parseTimeUs } from '../../src/protocol/signal';
import {
  captureStream,
  getNowUs,
  parseSseEvents,
  startRelayWithCar,
  startTestRelay,
  waitUntil,
} from '../support/relay';
import { getSamplePath } from '../support/samples';

const readCapture = (name) => readFileSync(getSamplePath(`mapache/${name}`), 'utf8');
const recordedResponses = JSON.parse(readCapture('http-replies.json'));
const findCases = (pattern) => recordedResponses.filter((recorded) => pattern.test(recorded.case));
const ALLOW_ORIGIN = ['--allow-origin', 'http://localhost:5173'];

/** Sends a request and returns the complete response, or only the first event of a stream. */
async function sendRequest(relay, { method, path, headers }) {
  const request = httpRequest(relay.url + path, { method, headers }).end();
  const [response, socket] = await Promise.race([once(request, 'response'), once(request, 'upgrade')]);
  socket?.destroy();
  let body = '';
  for await (const text of socket ? [] : response.setEncoding('utf8')) {
    body += text;
    if (body.endsWith('\n\n')) break;
  }
  return { status: response.statusCode, headers: response.headers, body };
}

async function expectSameResponse(relay, recorded) {
  const actual = await sendRequest(relay, recorded.request);
  const expectedHeaders = Object.fromEntries(
    Object.entries(recorded.headers).map(([name, value]) => [name.toLowerCase(), value]),
  );
  const pickComparedFields = ({ status, headers, body }) => ({
    case: recorded.case,
    status,
    ...(status !== 301 && { body, type: headers['content-type'] }),
    ...(recorded.stream_still_open && { cache: headers['cache-control'], buffering: headers['x-accel-buffering'] }),
    location: headers.location,
    encoding: headers['content-encoding'],
    extensions: headers['sec-websocket-extensions'],
    cors: 'access-control-allow-origin' in headers,
    allowed: headers['access-control-allow-headers'],
  });
  expect(pickComparedFields(actual)).toEqual(pickComparedFields({ ...recorded, headers: expectedHeaders }));
}

const getTypeStructure = (value) =>
  typeof value === 'object'
    ? Object.entries(value).map(([key, child]) => [key, getTypeStructure(child)])
    : typeof value;

test("errors, redirects, preflights and empty streams match Mapache's", async () => {
  const relay = await startTestRelay(ALLOW_ORIGIN);
  const cases = findCases(/^(404|HEAD|trailing|(sse|ws) (no|blank|bad|without|upgrade)|comma|cors|preflight|unknown)/);
  expect(cases).toHaveLength(19);
  for (const recorded of cases) await expectSameResponse(relay, recorded);
  for (const recorded of findCases(/^(ping|stats)$/)) {
    expect(getTypeStructure(await relay.fetchJson(recorded.request.path))).toEqual(
      getTypeStructure(JSON.parse(recorded.body)),
    );
  }
});

test('a relay at capacity responds as Mapache does', async () => {
  const relay = await startTestRelay([...ALLOW_ORIGIN, '--max-connections', '1']);
  await captureStream(relay.url, 'vehicle_id=gr26&signals=*');
  expect(findCases(/ 503$/)).toHaveLength(2);
  for (const recorded of findCases(/ 503$/)) await expectSameResponse(relay, recorded);
});

// Excludes the intentional differences: the relay supports `since` and `until`, and Mapache serves samples outside its
// window.
test('each form of backfill request selects the same samples as Mapache', async () => {
  const cases = findCases(/^(backfill=|Last-Event-ID|lastEventId|rate ignored|repeated)/);
  const rows = JSON.parse(parseSseEvents(cases[0].body)[0].data);
  const { relay, car } = await startRelayWithCar(['--window', '60s']);
  expect(cases).toHaveLength(23);
  // Each case has its own vehicle. The capture is shifted to the present, so that the samples have their original ages.
  for (const [index, { case: name, request, body }] of cases.entries()) {
    const shiftUs = getNowUs() - 3_000_000 - parseTimeUs(rows.at(-1).created_at);
    const shiftRow = (row) => ({
      ...row,
      vehicle_id: `v${index}`,
      created_at: formatTimeUs(parseTimeUs(row.created_at) + shiftUs),
    });
    const shiftEventId = (id) => (/^\d{16}$/.test(id) ? String(Number(id) + shiftUs) : id);
    await car.send(rows.map(shiftRow));
    const headers = Object.fromEntries(Object.entries(request.headers).map(([key, id]) => [key, shiftEventId(id)]));
    const response = await sendRequest(relay, { ...request, path: request.path.replace('gr26', `v${index}`), headers });
    const [[actual], [expected]] = [parseSseEvents(response.body), parseSseEvents(body)];
    expect([name, actual.event, actual.id, JSON.parse(actual.data)]).toEqual([
      name,
      expected.event,
      shiftEventId(expected.id),
      JSON.parse(expected.data).map(shiftRow),
    ]);
  }
});

test("Mapache's live events and frames are reproduced byte for byte", async () => {
  const events = parseSseEvents(readCapture('sse-first-connect.txt')).slice(1);
  const { relay, car } = await startRelayWithCar();
  const sseCapture = await captureStream(relay.url, 'vehicle_id=gr26&signals=*');
  const webSocketCapture = await captureStream(relay.url, 'vehicle_id=gr26&signals=*', { transport: 'ws' });
  await car.sendRaw(events.map(({ data }) => ['query/live/gr26/any', data]));
  expect(events.length).toBeGreaterThan(100);
  await waitUntil(() => expect(sseCapture.events.slice(1)).toEqual(events));
  const frames = [findCases(/^ws rate=/)[0].first_frame, ...events.map(({ data }) => `${data}\n`)];
  await waitUntil(() => expect(webSocketCapture.events.map(({ data }) => data)).toEqual(frames));
});

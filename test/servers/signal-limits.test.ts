import { expect, onTestFinished, test } from 'vitest';
import { startMapache } from '../support/mock-mapache';
import { spawnPitwall } from '../support/pitwall';
import { startRecordingClient } from '../support/recording-client';
import { captureStream, createRow, startRelayWithCar, waitUntil } from '../support/relay';

function startClient(server, vehicle, options = {}) {
  const recorder = startRecordingClient(server, [{ vehicle, patterns: ['*'] }], options);
  onTestFinished(() => recorder.client.close());
  const getNames = () => recorder.batches.flatMap(({ names }) => names).sort();
  return { ...recorder, getNames, getWarnings: () => recorder.client.getStatus().warnings };
}

test("the relay reports dropped messages to their vehicle's clients, including later ones and `stream`", async () => {
  const { relay, car } = await startRelayWithCar(['--max-vehicle-signals', '2', '--max-vehicles', '2']);
  const [faulty, healthy] = ['faulty', 'healthy'].map((vehicle) => startClient(relay.url, vehicle));
  await waitUntil(() => faulty.client.getIngestNowUs() !== undefined);
  await car.send([...'abcde'].map((name) => createRow({ vehicle_id: 'faulty', name })));
  await car.send([...'ab'].map((name) => createRow({ vehicle_id: 'healthy', name })));
  await car.sendRaw([['query/live/faulty/a', '{"value":"5 V"}']]);
  await car.send(createRow({ vehicle_id: 'third' }));

  const expectedWarnings = [
    'The relay dropped messages from faulty: the car is over the limit of 2 signal names (--max-vehicle-signals). The first was query/live/faulty/c.',
    'The relay dropped messages from faulty: they are not valid (bad value). The first was query/live/faulty/a.',
    'The relay dropped messages: there are more than 2 cars (--max-vehicles). The first was query/live/third/speed.',
  ];
  await waitUntil(() => expect(faulty.getWarnings()).toEqual(expectedWarnings));
  await waitUntil(() =>
    expect([healthy.getNames(), healthy.getWarnings()]).toEqual([['a', 'b'], [expectedWarnings[2]]]),
  );

  const listRejectedNames = ({ client }) =>
    client.getRejectedSpans().map(({ name, spans }) => `${name} ${spans.length}`);
  await waitUntil(() => expect(listRejectedNames(faulty).sort()).toEqual(['a 1', 'c 1', 'd 1', 'e 1']));
  expect(listRejectedNames(healthy)).toEqual([]);

  const capture = await captureStream(relay.url, 'vehicle_id=faulty&signals=*&frames=columns');
  expect(capture.messages[0].rejections.map(({ count }) => count)).toEqual([3, 1, 1]);
  const streamArgs = ['--server', relay.url, '--vehicle', 'faulty', '--signals', '*'];
  const command = spawnPitwall(['stream', ...streamArgs]);
  onTestFinished(() => command.stop('SIGKILL'));
  await waitUntil(() => expect(command.stderr.match(/(?<=^warning: ).*/gm)).toEqual(expectedWarnings));
});

test('maxVehicleSignals limits wildcards for each vehicle, but not signals that are subscribed by name', async () => {
  const mapache = await startMapache();
  onTestFinished(() => mapache.close());
  const publishSignals = (vehicle, names) => {
    const timeUs = mapache.nowUs() - 1_000_000;
    for (const name of names) mapache.publish({ vehicle, name, value: 1, carUs: timeUs, createdUs: timeUs });
  };
  publishSignals('faulty', ['a', 'b', 'c', 'd', 'e[0]']);
  publishSignals('healthy', ['x', 'y']);
  const { client, getNames, getWarnings } = startClient(mapache.url, 'faulty', { maxVehicleSignals: 2 });
  const subscribe = (patterns) => client.subscribe(['faulty', 'healthy'].map((vehicle) => ({ vehicle, patterns })));
  subscribe(['*']);
  await waitUntil(() => expect(getNames()).toEqual(['a', 'b', 'x', 'y']));
  expect(getWarnings()).toEqual([expect.stringMatching(/^faulty sends more than 2 signals.* such as c\./)]);

  subscribe(['*', 'd', 'e[\\[]0]']);
  await waitUntil(() => expect(getNames()).toEqual(['a', 'b', 'd', 'e[0]', 'x', 'y']));
  expect(getWarnings()).toHaveLength(1);
  subscribe(['a']);
  expect(getWarnings()).toEqual([]);
});

import { once } from 'node:events';
import { connect } from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { connectCar, startRelayWithCar, waitUntil } from '../support/relay';

/** 40 such payloads exceed the broker's limits of 32 MiB. */
const LARGE_PAYLOAD = Buffer.alloc(2 ** 20, 'x');

async function connectPersistentClient(url, clientId) {
  const client = connect(url, { clientId, clean: false, reconnectPeriod: 0 });
  onTestFinished(() => client.endAsync(true));
  const topics = [];
  client.on('message', (topic) => topics.push(topic));
  const [{ sessionPresent }] = await once(client, 'connect');
  return { client, topics, sessionPresent };
}

test('an offline session whose queue exceeds the limit is discarded, and other sessions lose nothing', async () => {
  const { relay, car } = await startRelayWithCar();
  for (const clientId of ['large', 'small']) {
    const { client } = await connectPersistentClient(relay.mqttUrl, clientId);
    await client.subscribeAsync(`${clientId}/#`, { qos: 1 });
    await client.endAsync();
  }
  const onlineClients = [];
  for (const qos of [1, 2]) {
    onlineClients.push(await connectPersistentClient(relay.mqttUrl, `online-${qos}`));
    await onlineClients.at(-1).client.subscribeAsync('large/#', { qos });
  }
  await car.client.publishAsync('small/0', 'text', { qos: 1 });
  for (let index = 0; index < 40; index++) {
    await car.client.publishAsync(`large/${index}`, LARGE_PAYLOAD, { qos: 2 });
    await waitUntil(() => onlineClients.every(({ topics }) => topics.length === index + 1));
  }

  await waitUntil(() => expect(relay.stderr).toMatch(/"clientId":"large".*discarded a persistent MQTT session/));
  const large = await connectPersistentClient(relay.mqttUrl, 'large');
  const small = await connectPersistentClient(relay.mqttUrl, 'small');
  await waitUntil(() => small.topics.length > 0);
  expect([large, small]).toMatchObject([
    { sessionPresent: false, topics: [] },
    { sessionPresent: true, topics: ['small/0'] },
  ]);
});

test('retained messages over the limit are not stored, and replacing one does not count twice', async () => {
  const { relay, car } = await startRelayWithCar();
  const publishRetained = (topic) => car.client.publishAsync(topic, LARGE_PAYLOAD, { qos: 1, retain: true });
  for (let index = 0; index < 5; index++) await publishRetained('retained/0');
  for (let index = 1; index < 33; index++) await publishRetained(`retained/${index}`);
  await waitUntil(() => expect(relay.stderr).toMatch(/"topic":"retained\/31".*did not retain/));

  const { client } = await connectCar(relay.mqttUrl);
  const messages = [];
  client.on('message', (topic, payload) => messages.push([topic, payload.equals(LARGE_PAYLOAD)]));
  await client.subscribeAsync(['retained/31', 'retained/30']);
  await waitUntil(() => expect(messages).toEqual([['retained/30', true]]));
});

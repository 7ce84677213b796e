import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runPitwall } from '../support/pitwall';
import { startRecordingClient } from '../support/recording-client';
import { startTestRelay, waitUntil } from '../support/relay';

const VALUES = Array.from({ length: 800 }, (_, index) => index);

/** Plays 800 samples through a proxy that closes the first `maxCutCount` connections that carry the value 300. */
async function playThroughCuts(maxCutCount) {
  const relay = await startTestRelay();
  let cutCount = 0;
  const proxy = createServer((clientSocket) => {
    const brokerSocket = connect(new URL(relay.mqttUrl).port, '127.0.0.1').on('error', () => {});
    let receivedText = '';
    clientSocket.on('error', () => {}).on('close', () => brokerSocket.end());
    clientSocket.on('data', (chunk) => {
      receivedText += chunk.toString('latin1');
      const cutIndex = cutCount < maxCutCount ? receivedText.indexOf('"value":300,') : -1;
      if (cutIndex < 0) return void brokerSocket.write(chunk);
      cutCount++;
      brokerSocket.write(chunk.subarray(0, Math.max(0, cutIndex - (receivedText.length - chunk.length))));
      clientSocket.destroy();
    });
    brokerSocket.pipe(clientSocket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());

  const directory = mkdtempSync(join(tmpdir(), 'pitwall-play-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const path = join(directory, 'kart.csv');
  writeFileSync(path, `Time (s),speed\n${VALUES.map((value) => `${value + 1000},${value}\n`).join('')}`);
  const brokerUrl = `mqtt://127.0.0.1:${proxy.address().port}`;
  return { relay, ...(await runPitwall(['play', path, '--speed', '1e6', '--mqtt', brokerUrl])) };
}

test('after a cut of the link, play sends the unconfirmed samples again and a client gets each once', async () => {
  const { relay, code, stderr } = await playThroughCuts(1);
  expect(code).toBe(0);
  expect(stderr).toMatch(/Sent \d+ unconfirmed messages? again.*\nPlayed 800 samples/s);
  const { client, batches } = startRecordingClient(relay.url, [{ vehicle: 'kart', patterns: ['*'] }]);
  onTestFinished(() => client.close());
  await waitUntil(() => expect(batches.flatMap(({ values }) => values).sort((a, b) => a - b)).toEqual(VALUES));
});

test('play exits with 1 if the broker never confirms a batch', async () => {
  const { code, stderr } = await playThroughCuts(Infinity);
  expect(code).toBe(1);
  expect(stderr).toMatch(/^error: the MQTT broker did not confirm \d+ messages? in 5 attempts/m);
  expect(stderr).not.toContain('Played');
});

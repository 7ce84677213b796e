import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startMosquitto, startNginx } from '../support/deployment';
import { getSampleKey } from '../support/mapache-model';
import { startRecordingClient } from '../support/recording-client';
import { connectCar, createRow, fetchReplay, getNowUs, startTestRelay, waitUntil } from '../support/relay';

const TOKEN = 'shared-token';
const fetchStats = (relay) => relay.fetchJson(`/live/stats?token=${TOKEN}`);

/** Starts two replicas on Mosquitto behind nginx. `restart` restarts one on its port, with empty history. */
async function startDeployment() {
  const broker = await startMosquitto();
  onTestFinished(broker.stop);
  const startReplica = (port = 0) =>
    startTestRelay(['--mqtt', broker.url, '--mqtt-queue-size', '1000000', '--token', TOKEN, '--port', String(port)]);
  const replicas = await Promise.all([startReplica(), startReplica()]);
  const nginx = await startNginx(replicas.map(({ port }) => port));
  onTestFinished(nginx.stop);
  const restart = async (index) => {
    replicas[index] = await startReplica(replicas[index].port);
  };
  return { broker, replicas, nginx, restart };
}

function connectClient(nginx, options) {
  const recorder = startRecordingClient(nginx.url, [{ vehicle: 'car', patterns: ['*'] }], {
    token: TOKEN,
    firstWindowUs: 0,
    ...options,
  });
  onTestFinished(() => recorder.client.close());
  return recorder;
}

/** Whether the relay has confirmed a range to this client, so that the client must receive every later sample. */
const hasConfirmedRange = ({ client }) =>
  client.getCoverage().some(({ spans }) => spans.some(({ kind }) => kind === 'live' || kind === 'silent'));

/** Publishes a frame of complete rows and a bare number every `tickMs`. `keys` and `bareCount` record what was sent. */
async function startPublishing(broker, { tickMs, signals }) {
  const car = await connectCar(broker.url);
  const publisher = { keys: [], bareCount: 0, isRunning: true };
  const publishLoop = (async () => {
    for (let timestamp = getNowUs(); publisher.isRunning; timestamp += 1000) {
      const rows = Array.from({ length: signals }, (_, index) => createRow({ name: `s${index}`, timestamp }));
      publisher.keys.push(...rows.map(({ name }) => getSampleKey('car', name, timestamp)));
      await Promise.all([
        car.send(rows),
        car.sendRaw([['query/live/car/bare', String(publisher.bareCount++)]]),
        setTimeout(tickMs),
      ]);
    }
  })();
  publisher.stop = () => {
    publisher.isRunning = false;
    return publishLoop;
  };
  publisher.waitForTicks = (ticks) => {
    const targetCount = publisher.bareCount + ticks;
    return waitUntil(() => publisher.bareCount >= targetCount);
  };
  onTestFinished(() => void publisher.stop().catch(() => {}));
  return publisher;
}

async function expectEachSampleOnce(recorder, publisher) {
  await waitUntil(
    () => recorder.keys.length >= publisher.keys.length + publisher.bareCount && recorder.spans('pending').length === 0,
  );
  const bareValues = recorder.batches.flatMap(({ names, values }) =>
    values.filter((_, index) => names[index] === 'bare'),
  );
  expect(bareValues.sort((a, b) => a - b)).toEqual(Array.from({ length: publisher.bareCount }, (_, index) => index));
  expect(recorder.keys.filter((key) => !key.includes('bare')).sort()).toEqual(publisher.keys.toSorted());
  expect(recorder.spans('lost')).toEqual([]);
}

/** Opens a stream through `nginx` until the test ends, and returns its status code, or undefined if it is closed first. */
async function openStream(nginx) {
  const socket = connect(nginx.port, '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  socket.write(`GET /live/sse?vehicle_id=car&signals=*&token=${TOKEN} HTTP/1.1\r\nHost: localhost\r\n\r\n`);
  const [data] = await Promise.race([once(socket, 'data'), once(socket, 'close')]).catch(() => []);
  return String(data).split(' ')[1];
}

describe.runIf(process.env.PITWALL_REPLICAS)('nginx.conf', () => {
  async function startProxy(ulimitArgs) {
    const { port } = await startTestRelay(['--token', TOKEN]);
    const nginx = await startNginx([port, port], ulimitArgs);
    onTestFinished(nginx.stop);
    return nginx;
  }

  test('serves 600 streams under a soft limit of 1,024 descriptors', async () => {
    const nginx = await startProxy('-Sn 1024');
    for (let index = 0; index < 600; index++) expect(await openStream(nginx)).toBe('200');
  });

  test('logs no token when it runs out of descriptors', async () => {
    // With both parities, one of the limits is reached when nginx connects to the relay, during a request.
    const statusCodes = [];
    for (const limit of [40, 41]) {
      const nginx = await startProxy(`-n ${limit}`);
      for (let index = 0; index < 30; index++) {
        statusCodes.push(await Promise.race([openStream(nginx), setTimeout(2000)]));
        if (statusCodes.at(-1) !== '200') break;
      }
      await nginx.stop();
      expect(nginx.readStderr()).not.toContain(TOKEN);
    }
    expect(statusCodes).toContain('500');
  });
});

describe.runIf(process.env.PITWALL_REPLICAS)('two replicas on Mosquitto behind nginx', () => {
  test.each(['sse', 'ws'])(
    'over %s, a client loses no samples when its replica is killed and restarts empty',
    async (transport) => {
      const { broker, replicas, nginx, restart } = await startDeployment();
      const recorder = connectClient(nginx, { transport });
      await waitUntil(() => hasConfirmedRange(recorder));
      const publisher = await startPublishing(broker, { tickMs: 10, signals: 20 });
      await publisher.waitForTicks(50);

      const servingIndex = (await Promise.all(replicas.map(fetchStats))).findIndex(
        ({ subscriptions }) => subscriptions.vehicles > 0,
      );
      // Pause the client until the empty replica has restarted, so that the backfill request may reach that replica.
      recorder.client.setPaused(true);
      await replicas[servingIndex].stop('SIGKILL');
      await publisher.waitForTicks(50);
      await restart(servingIndex);
      recorder.client.setPaused(false);
      await publisher.waitForTicks(100);
      await publisher.stop();

      await expectEachSampleOnce(recorder, publisher);
      expect(recorder.spans('backfilled')).not.toEqual([]);
      await fetch(`${nginx.url}/live/stats?token=${TOKEN}`);
      await waitUntil(() => nginx.readAccessLog().includes('/live/stats'));
      expect(nginx.readAccessLog()).not.toContain(TOKEN);
    },
  );

  test('100 clients lose no samples during a replica restart', async () => {
    const { broker, replicas, nginx, restart } = await startDeployment();
    const recorders = Array.from({ length: 100 }, (_, index) =>
      connectClient(nginx, { transport: index % 4 ? 'sse' : 'ws' }),
    );
    await waitUntil(() => recorders.every(hasConfirmedRange));
    const publisher = await startPublishing(broker, { tickMs: 50, signals: 10 });
    await publisher.waitForTicks(10);
    expect((await fetchStats(replicas[0])).connections.active).toBeGreaterThan(20);
    await replicas[0].stop();
    await restart(0);
    await publisher.waitForTicks(30);
    await publisher.stop();
    for (const recorder of recorders) await expectEachSampleOnce(recorder, publisher);
  });

  test('a restart of the broker is reported as missing, and the client marks it lost', async () => {
    const { broker, replicas, nginx } = await startDeployment();
    const recorder = connectClient(nginx);
    const startUs = getNowUs();
    await waitUntil(() => recorder.spans('silent').some(({ toUs }) => toUs > startUs + 2_500_000));
    await broker.stop();
    const outageUs = getNowUs();
    await waitUntil(() => recorder.client.getStatus().detail.includes('broker'));
    const restartedBroker = await startMosquitto(broker.port);
    onTestFinished(restartedBroker.stop);
    await waitUntil(async () =>
      (await Promise.all(replicas.map((replica) => replica.fetchJson('/readyz')))).every(({ ready }) => ready),
    );
    await (await connectCar(restartedBroker.url)).send(createRow());

    const containsOutage = ({ fromUs, toUs }) => fromUs <= outageUs && outageUs < toUs;
    await waitUntil(() => recorder.keys.length === 1 && recorder.spans('lost').some(containsOutage));
    const { summary } = await fetchReplay(nginx.url, `vehicle_id=car&signals=*&until=now&token=${TOKEN}`);
    expect(summary.missing.filter(containsOutage)).toHaveLength(1);
    expect(summary.missing).toHaveLength(2);
  });
});

import { expect, onTestFinished, test } from 'vitest';
import { spawnPitwall } from '../support/pitwall';
import { startRecordingClient } from '../support/recording-client';
import { createRow, startRelayWithCar, waitUntil } from '../support/relay';

test('a client and `stream` name a vehicle or a signal that the relay lacks', async () => {
  const { relay, car } = await startRelayWithCar();
  await car.send(createRow({ vehicle_id: 'pw01', name: 'ecu_speed' }));
  const { client } = startRecordingClient(relay.url, [{ vehicle: 'pw99', patterns: ['*'] }], {
    diagnosesSilence: true,
  });
  onTestFinished(() => client.close());
  const command = spawnPitwall(['stream', '--server', relay.url, '--vehicle', 'pw01', '--signals', 'ecu_speed,sped*']);
  onTestFinished(() => command.stop('SIGKILL'));

  const detail = 'The server has no car “pw99”. It has pw01.';
  await waitUntil(() =>
    expect(client.getStatus()).toMatchObject({ unknownName: 'vehicle', detail, warnings: [detail] }),
  );
  await waitUntil(() =>
    expect(command.stderr).toBe('warning: No known signal matches “sped*”. Did you mean ecu_speed?\n'),
  );
  await car.send(createRow({ vehicle_id: 'pw99' }));
  await waitUntil(() => expect(client.getStatus().warnings).toEqual([]));
});

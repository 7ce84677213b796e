import { expect, it } from 'vitest';
import { QueryModel } from '../../support/query-model';
import { SimulatedNetwork } from '../../support/simulated-network';

function connect(network, patterns, vehicle = 'car') {
  const client = network.connect([{ vehicle, patterns }], { diagnosesSilence: true });
  /** Returns the states seen. It lets the diagnoser's promises settle. */
  const runFor = async (seconds) => {
    const states = new Set();
    for (let step = 0; step < seconds * 5; step++) {
      network.runFor(0.2);
      await new Promise((resolve) => setImmediate(resolve));
      states.add(client.getStatus().state);
    }
    return [...states];
  };
  return { client, runFor };
}

it.each([
  ['one signal', [0]],
  ['signals with different phases', [0, 1.5, 1, 3]],
])('a car with %s at 0.1 Hz is live between samples, and silent 13 s after the last', async (_, offsetsS) => {
  const network = new SimulatedNetwork();
  const cars = offsetsS.map((offsetS, index) => {
    network.runFor(offsetS);
    return network.addCar({ names: [`slow${index}`], hz: 0.1 });
  });
  network.runFor(35);
  const { client, runFor } = connect(network, ['*']);
  await runFor(12);
  expect(await runFor(40)).toEqual(['live']);
  expect(
    client
      .getCoverage()[0]
      .spans.slice(1)
      .filter(({ kind }) => kind === 'silent'),
  ).toEqual([]);
  for (const car of cars) car.isOn = false;
  await runFor(14 - (network.nowUs - network.published.at(-1).createdUs) / 1e6);
  expect(client.getStatus().state).toBe('car-silent');
});

it('a slow signal does not delay the report that a car with fast ones is silent', async () => {
  const network = new SimulatedNetwork();
  const cars = [network.addCar(), network.addCar({ names: ['slow'], hz: 0.1 })];
  const { runFor } = connect(network, ['*']);
  await runFor(31);
  for (const car of cars) car.isOn = false;
  await runFor(4);
  expect(await runFor(20)).toEqual(['car-silent']);
});

it('a car that stops only the subscribed signals is not silent', async () => {
  const network = new SimulatedNetwork();
  const [gps, others] = [network.addCar({ names: ['gps'] }), network.addCar()];
  const { client, runFor } = connect(network, ['gps']);
  await runFor(5);
  gps.isOn = false;
  await runFor(5);
  expect(await runFor(20)).toEqual(['live']);
  expect(client.getStatus().detail).toBe('car is sending, but not these signals.');
  others.isOn = false;
  await runFor(35);
  expect(client.getStatus().state).toBe('car-silent');
});

it('a pattern that matches nothing on Mapache is reported with the nearest name', async () => {
  const network = new SimulatedNetwork();
  network.addCar({ names: ['ecu_speed', 'rpm'] });
  const { client, runFor } = connect(network, ['sped*']);
  await runFor(8);
  expect(client.getStatus()).toMatchObject({
    unknownName: 'signal',
    detail: 'No known signal matches “sped*”. Did you mean ecu_speed?',
  });
});

it.each([
  [
    'gr62',
    [],
    { isVehicleUnconfirmed: true, detail: 'Nothing has arrived for “gr62”. Check the id, and that the car is on.' },
  ],
  [
    'gr62',
    ['p987', 'gr26'],
    { unknownName: 'vehicle', detail: 'The server has no car “gr62”. Did you mean gr26? It has gr26, p987.' },
  ],
  [
    'gr26',
    ['p987', 'gr26'],
    { isVehicleUnconfirmed: false, detail: 'The server responds, but has nothing new from gr26.' },
  ],
])('vehicle %s, which has no samples on a Mapache that lists %j, is diagnosed', async (id, vehicleIds, expected) => {
  const network = new SimulatedNetwork();
  network.queryModel = Object.assign(new QueryModel(() => network.nowUs), { vehicleIds });
  network.addCar();
  const { client, runFor } = connect(network, ['*'], id);
  await runFor(10);
  expect(client.getStatus().vehicles[0]).toMatchObject({ state: 'car-silent', ...expected });
});

it('history from before the server started is logged as not on the server, and none of it as expired', () => {
  const network = new SimulatedNetwork();
  network.addCar();
  network.runFor(10);
  network.getFirstByteDelayUs = () => 700_000;
  const client = network.connect();
  network.runFor(30);
  expect(client.getRequestLog().flatMap(({ expiredSpans }) => expiredSpans ?? [])).toEqual([]);
  expect(client.getRequestLog().flatMap(({ unavailableSpans }) => unavailableSpans)).not.toEqual([]);
});

import { expect, it } from 'vitest';
import { SimulatedNetwork } from '../../support/simulated-network';

/** Connects with a 10 s first window to a server that has 5 s of samples that were uploaded `delaySec` late. */
function connectAfterLateUpload(delaySec) {
  const network = new SimulatedNetwork({ windowSec: 600 });
  const car = network.addCar({ hz: 10 });
  network.runFor(20);
  const lateSpan = { fromUs: network.nowUs, toUs: network.nowUs + 5e6 };
  const backlog = [];
  car.backlog = backlog;
  network.runFor(5);
  car.backlog = undefined;
  network.runFor(delaySec);
  network.uploadBacklog({ ...car, backlog });
  network.runFor(40);
  const client = network.connect(undefined, { firstWindowUs: 10e6 });
  network.runFor(3);
  return { network, client, lateSpan };
}

it.each([10, 120])(
  'shows samples uploaded %i s late in a requested range that ends before their arrival',
  (delaySec) => {
    const { network, client, lateSpan } = connectAfterLateUpload(delaySec);
    network.bytesPerSecond = 200_000;
    const fromUs = lateSpan.fromUs - 10e6;
    client.requestRange({ fromUs, toUs: lateSpan.toUs + 2e6 });
    network.runFor(15, () => expect(network.getCoverageSeconds().silent).toBe(0));
    expect(network.countDeliveryErrors(fromUs)).toEqual({ lost: 0, repeated: 0 });
    expect(network.getCoverageSeconds()).toMatchObject({ lost: 0, pending: 0 });
  },
);

it('reports no silence when the requested range starts among the late samples', () => {
  const { network, client, lateSpan } = connectAfterLateUpload(10);
  client.requestRange({ fromUs: lateSpan.fromUs + 1e6, toUs: lateSpan.toUs + 2e6 });
  network.runFor(5);
  expect(network.getCoverageSeconds()).toMatchObject({ silent: 0, lost: 0, pending: 0 });
});

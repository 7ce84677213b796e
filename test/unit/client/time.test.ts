import { describe, expect, it } from 'vitest';
import { SimulatedNetwork } from '../../support/simulated-network';

const NO_ERRORS = { lost: 0, repeated: 0 };

function createLiveClient(carOptions = {}, options = {}) {
  const network = new SimulatedNetwork();
  const car = network.addCar(carOptions);
  network.runFor(70);
  const client = network.connect(undefined, options);
  network.runFor(3);
  return { network, car, client, getClockErrorSec: () => (client.getIngestNowUs() - network.nowUs) / 1e6 };
}

describe('the ingest clock', () => {
  it('is unknown until the first sample arrives', () => {
    const network = new SimulatedNetwork();
    const client = network.connect();
    network.runFor(5);
    expect(client.getIngestNowUs()).toBeUndefined();
    expect(client.getStatus().state).toBe('car-silent');
    expect(client.getRequestLog()[0].startUs).toBeUndefined();
    network.addCar();
    network.runFor(1);
    expect(client.getIngestNowUs() - network.nowUs).toBeCloseTo(0, -5);
    expect(client.getRequestLog()[0].startUs).toBeCloseTo(network.nowUs - 6e6, -5);
    expect(network.getCoverageSeconds().lost).toBe(0);
  });

  it.each([1.5, 7, 30, 58])('determines the age of the samples of a car that stopped %f s ago', (seconds) => {
    const network = new SimulatedNetwork();
    const car = network.addCar();
    network.runFor(70);
    car.isOn = false;
    network.runFor(seconds);
    const client = network.connect();
    network.runFor(3);
    expect(client.getIngestNowUs()).toBeLessThanOrEqual(network.nowUs);
    expect(client.getIngestNowUs()).toBeGreaterThan(network.nowUs - 1.2e6);
    expect(network.countDeliveryErrors(network.nowUs - 62e6)).toEqual(NO_ERRORS);
    expect(client.getStatus().state).toBe('car-silent');
  });

  it('advances smoothly through jitter, and stays accurate through lag', () => {
    const { network, client, getClockErrorSec } = createLiveClient({ reorderingUs: 100_000 });
    network.bytesPerSecond = 10_000;
    for (let step = 0, lastUs = client.getIngestNowUs(); step < 700; step++, lastUs = client.getIngestNowUs()) {
      network.runFor(0.01);
      expect(Math.abs(client.getIngestNowUs() - lastUs - 10_000)).toBeLessThanOrEqual(1001);
    }
    expect(client.getStatus().state).toBe('lagging');
    expect(Math.abs(getClockErrorSec())).toBeLessThan(0.05);
  });

  it.each([0.9999, 1.0001])('tracks a monotonic clock that runs at %f of real time', (monoRate) => {
    const { network, getClockErrorSec } = createLiveClient({ hz: 2, names: ['a'] });
    network.monoRate = monoRate;
    network.runFor(3600);
    expect(Math.abs(getClockErrorSec())).toBeLessThan(0.05);
  });

  it.each([true, false])('is synchronized again after system sleep, with the car running: %s', (on) => {
    const { network, car, getClockErrorSec } = createLiveClient();
    network.isAsleep = true;
    network.runFor(10);
    car.isOn = on;
    network.runFor(30);
    network.isAsleep = false;
    network.runFor(3);
    expect(Math.abs(getClockErrorSec())).toBeLessThan(on ? 0.1 : 1.2);
    expect(network.countDeliveryErrors()).toMatchObject({ repeated: 0 });
    expect(network.countDeliveryErrors(network.nowUs - 50e6)).toEqual(NO_ERRORS);
  });

  it('does not treat old samples as current after a sleep during which the window emptied', () => {
    const { network, car, client } = createLiveClient();
    const lastUs = network.nowUs;
    car.isOn = false;
    network.isAsleep = true;
    network.runFor(600);
    network.isAsleep = false;
    network.runFor(3);
    expect(client.getIngestNowUs() - lastUs).toBeGreaterThan(60e6);
  });
});

describe('a wrong clock', () => {
  const CLOCK_ERRORS: Record<string, (setup: ReturnType<typeof createLiveClient>) => unknown> = {
    'the viewer is 5 min ahead': ({ network }) => Object.assign(network, { wallOffsetUs: 300e6 }),
    'the viewer is 5 min behind': ({ network }) => Object.assign(network, { wallOffsetUs: -300e6 }),
    'the car is an hour ahead': ({ car }) => Object.assign(car, { carOffsetUs: 3600e6 }),
    'the car is an hour behind': ({ car }) => Object.assign(car, { carOffsetUs: -3600e6 }),
    'one timestamp is next year': ({ network, car }) => network.publishFrame(car, network.nowUs + 3e13),
    'one created_at is next year': ({ network, car }) => network.publishFrame(car, 77, network.nowUs + 3e13),
    'one created_at is 2 s ahead': ({ network, car }) => network.publishFrame(car, 77, network.nowUs + 2e6),
    'one created_at is last year': ({ network, car }) => network.publishFrame(car, 77, network.nowUs - 3e13),
  };

  it.each(Object.keys(CLOCK_ERRORS))('affects neither the ingest clock nor a cursor when %s', (errorName) => {
    const setup = createLiveClient();
    const { network, getClockErrorSec } = setup;
    const sinceUs = network.nowUs - 60e6;
    CLOCK_ERRORS[errorName](setup);
    network.runFor(0.02);
    network.setLinkState('cut');
    network.runFor(5, () => expect(Math.abs(getClockErrorSec())).toBeLessThan(0.05));
    network.setLinkState('up');
    network.runFor(5);
    expect(network.countDeliveryErrors(sinceUs)).toEqual(NO_ERRORS);
    expect(network.getCoverageSeconds()).toMatchObject({ lost: 0, pending: 0, silent: 0 });
    expect(Math.abs(getClockErrorSec())).toBeLessThan(0.05);
  });

  it('does not synchronize to an outlier first sample', () => {
    const network = new SimulatedNetwork();
    const car = network.addCar({ hz: 1 });
    network.runFor(10.1);
    const client = network.connect();
    network.runFor(0.05);
    network.publishFrame(car, 77, network.nowUs + 3e13);
    network.runFor(4, () => expect(client.getIngestNowUs() ?? 0).toBeLessThanOrEqual(network.nowUs));
    expect(network.countDeliveryErrors()).toEqual(NO_ERRORS);
  });

  it("delivers a timestamp and value again when the car's clock steps back and repeats them", () => {
    const { network, car } = createLiveClient();
    const sinceUs = network.nowUs;
    car.carOffsetUs -= 2e6;
    network.runFor(3);
    network.runOutage('cut', 1);
    network.runFor(5);
    expect(network.countDeliveryErrors(sinceUs)).toEqual(NO_ERRORS);
  });
});

it('delivers samples without created_at, and warns that they cannot be replayed', () => {
  const network = new SimulatedNetwork();
  const car = Object.assign(network.addCar(), { isOn: false });
  const client = network.connect(undefined, { recordBatches: true });
  network.runFor(0.1);
  for (let frame = 0; frame < 50; frame++) {
    network.publishFrame(car, network.nowUs, 0);
    network.runFor(0.1);
  }
  expect(network.deliveryCounts.size).toBe(200);
  expect(network.batches.at(-1).ingestUs[0]).toBeCloseTo(client.getIngestNowUs() - 100_000, -5);
  expect(client.getStatus()).toMatchObject({
    state: 'live',
    warnings: [expect.stringContaining('Replay is unavailable')],
  });
});

import { describe, expect, it, onTestFinished } from 'vitest';
import { formatTimeUs } from '../../src/protocol/signal';
import { startCar } from '../support/car';
import { startMapache } from '../support/mock-mapache';
import { runPitwall } from '../support/pitwall';
import { createRow, getNowUs, startRelayWithCar } from '../support/relay';

async function runStream(server: string, vehicle: string, ...args: string[]) {
  const result = await runPitwall(['stream', '--server', server, '--vehicle', vehicle, '--signals', '*', ...args]);
  const lines = result.stdout.split('\n').slice(0, -1);
  return { ...result, timestampsUs: lines.map((line) => JSON.parse(line).timestamp) };
}
const formatRangeArgs = (fromUs: number, toUs: number) => [
  '--since',
  formatTimeUs(fromUs),
  '--until',
  formatTimeUs(toUs),
];

describe('pitwall stream --until', () => {
  it('prints exactly a past or future range of Mapache, and exits', async () => {
    const mapache = await startMapache();
    const car = startCar(mapache, { samplesPerSecond: 100, disorderMs: 0, historySec: 20 });
    onTestFinished(() => Promise.all([car.stop(), mapache.close()]));
    const sinceUs = car.published[1000].createdUs;
    const expectRange = async (untilUs: number) => {
      const { code, stderr, timestampsUs } = await runStream(
        mapache.url,
        'kestrel',
        ...formatRangeArgs(sinceUs, untilUs),
      );
      const expected = car.published.filter(({ createdUs }) => createdUs >= sinceUs && createdUs < untilUs);
      expect(timestampsUs.toSorted()).toEqual(expected.map(({ carUs }) => carUs).toSorted());
      expect(stderr).not.toMatch(/does not hold|Stopped before/);
      expect(code).toBe(0);
    };
    await Promise.all([expectRange(car.published[1200].createdUs), expectRange(getNowUs() + 1e6)]);
  });

  it("prints a relay's range, and reports only the missing time inside it", async () => {
    const { relay, car } = await startRelayWithCar();
    const rows = [createRow(), createRow()];
    await car.send(rows);
    const oldUs = getNowUs() - 3_600e6;
    const [recent, old, reversed] = await Promise.all([
      runStream(relay.url, 'car', '--since', '1m', '--until', 'now'),
      runStream(relay.url, 'car', ...formatRangeArgs(oldUs, oldUs + 5e6)),
      runStream(relay.url, 'car', '--since', '1m', '--until', formatTimeUs(oldUs)),
    ]);
    expect(recent).toMatchObject({ code: 0, timestampsUs: rows.map(({ timestamp }) => timestamp) });
    expect(old).toMatchObject({ code: 0, timestampsUs: [] });
    expect(old.stderr.match(/does not hold.*/g)).toEqual([
      `does not hold ${formatTimeUs(oldUs)} to ${formatTimeUs(oldUs + 5e6)} (5.0 s)`,
    ]);
    expect(reversed).toMatchObject({ code: 1, stderr: expect.stringContaining('--until must be after --since') });
  });

  it.each([
    [['--until', '1m'], '--until needs --since'],
    [['--since', '1m', '--until', '2m'], '--until must be after --since'],
  ])('rejects %s', async (args, message) => {
    const result = await runStream('invalid', 'car', ...args);
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });
});

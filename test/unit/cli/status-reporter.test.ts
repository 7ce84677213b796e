import { expect, it } from 'vitest';
import { StatusReporter } from '../../../src/cli/stream/status-reporter';
import { SimulatedNetwork } from '../../support/simulated-network';

/** Returns the status lines that are printed when the initial replay ends. */
function getReplayReport({ sinceSec, intercept = undefined }) {
  const network = Object.assign(new SimulatedNetwork(), { intercept });
  network.addCar();
  network.runFor(20);
  const sinceUs = network.nowUs + sinceSec * 1e6;
  const client = network.connect(undefined, { sinceUs, newestFirst: false });
  network.runFor(20, () => !client.getStatus().vehicles[0].isBackfilling);
  const lines = [];
  new StatusReporter(client, (line) => lines.push(line)).reportReplayEnd(sinceUs);
  return lines.join('\n');
}

it('warns if --since is in the future, as happens with a wrong time zone', () => {
  expect(getReplayReport({ sinceSec: 3600 })).toContain("ahead of the server's clock");
  expect(getReplayReport({ sinceSec: -10 })).not.toContain('warning');
});

it('reports the pending ranges of an abandoned initial replay', () => {
  const intercept = ({ headers }) => 'Last-Event-ID' in headers && { status: 503 };
  expect(getReplayReport({ sinceSec: -10, intercept })).toContain('Not fetched yet');
});

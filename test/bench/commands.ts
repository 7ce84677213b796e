/** Times the built command's startup and the output of `pitwall stream`. Each time is the median of three runs. */
import { runPitwall, spawnPitwall, startPitwall } from '../support/pitwall';
import { computePercentile, formatInteger, printTable } from './page/harness';
import { serveMapache, serveRelay } from './page/servers';
import { WORKLOADS } from './page/workloads';

const printRow = printTable(['Command', 'Until', 'Time', 'Also']);

/** Times `start` until it resolves. Its result may have `stop`, for cleanup, and `getNote`, for the last column. */
async function measureRow(command, endCondition, start) {
  const timesMs = [];
  let note = '';
  for (let run = 0; run < 3; run++) {
    const startMs = performance.now();
    const { stop, getNote } = await start();
    timesMs.push(performance.now() - startMs);
    await stop?.();
    note = getNote?.() ?? '';
  }
  printRow([command, endCondition, formatInteger(computePercentile(timesMs, 0.5), ' ms'), note]);
}

function streamUntil(server, args, stream, text) {
  const run = spawnPitwall(['stream', '--server', server.url, '--vehicle', 'car', '--signals', '*', ...args]);
  return new Promise((resolve, reject) => {
    run.child[stream].on('data', () => run[stream].includes(text) && resolve(run));
    run.exited.then(() => reject(new Error(`pitwall stream ended early:\n${run.stderr}`)));
  });
}

await measureRow('`--version`', 'it exits', () => runPitwall(['--version']));
for (const name of ['serve', 'demo']) await measureRow(`\`${name}\``, 'it is ready', () => startPitwall([name]));

for (const [serverName, serve] of Object.entries({ Mapache: serveMapache, 'the relay': serveRelay })) {
  for (const id of ['S', 'M']) {
    const server = await serve(WORKLOADS[id]);
    const formatTitle = (args) => `\`${args}\`, ${id} on ${serverName}`;
    if (id === 'S')
      await measureRow(formatTitle('stream'), 'its first row', () => streamUntil(server, [], 'stdout', '\n'));
    await measureRow(formatTitle('stream --since 55s'), 'the replay is printed', async () => {
      const run = await streamUntil(server, ['--since', '55s'], 'stderr', 'Replayed');
      return { ...run, getNote: () => `${formatInteger(Number(/Replayed (\d+)/.exec(run.stderr)[1]))} rows` };
    });
    await server.close();
  }
}

/** Counts lost and repeated samples through long faults. Usage: `npm run bench reconnects [FILTER]`. */
import { runReconnect } from '../support/reconnect-run';
import { findScenarios, formatErrorCounts, formatNumber } from '../support/reconnect-scenarios';

console.log(
  '| Samples/s | Fault | Published | Client, lost / repeated | `pitwall stream` | `EventSource`-like client | Backfill traffic |',
);
console.log('| --- | --- | --- | --- | --- | --- | --- |');
for (const [samplesPerSecond, name, injectFault] of findScenarios(process.argv[2])) {
  const { client, command, plain, publishedCount, backfillFraction } = await runReconnect({
    samplesPerSecond,
    injectFault,
    timeoutSec: 90,
  });
  const traffic = name.startsWith('Healthy') ? `+${Math.round(backfillFraction * 100)}%` : '';
  console.log(
    `| ${[formatNumber(samplesPerSecond), name, formatNumber(publishedCount), ...[client, command, plain].map(formatErrorCounts), traffic].join(' | ')} |`,
  );
  if (client.lost + client.repeated + command.lost + command.repeated > 0) process.exitCode = 1;
}

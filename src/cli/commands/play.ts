import { type Command, InvalidArgumentError } from 'commander';
import type { LogVehicle } from '../../logs/types';
import { createClock } from '../../relay/clock';
import { addLogOptions, type LogCommandOptions } from '../log-options';
import { addServerOptions, type ServerCommandOptions } from '../options';

interface PlayOptions extends ServerCommandOptions, LogCommandOptions {
  speed: number;
  loop?: boolean;
}

function parseSpeed(text: string): number {
  if (Number(text) >= 0.001 && Number(text) <= 1e9) return Number(text);
  throw new InvalidArgumentError('Give a number from 0.001 to 1e9, such as 0.5 or 10.');
}

/**
 * Builds the dashboard query string that subscribes to every signal of a log. `*` does not match `/`, so each slash
 * count needs its own pattern.
 */
function buildDashboardQuery(vehicles: readonly LogVehicle[]): string {
  const patterns = vehicles.flatMap(({ signals }) => signals.map(({ name }) => name.split('/').fill('*').join('/')));
  const vehicleParameters = vehicles.map(({ id }) => `vehicle=${encodeURIComponent(id)}`);
  return [...vehicleParameters, `collect=${[...new Set(patterns)].join(',')}`].join('&');
}

async function runPlay(file: string, options: PlayOptions): Promise<void> {
  const [{ readLogFile }, { Player }, { connectPublisher, startServer, waitForShutdownSignal }] = await Promise.all([
    import('../log-file'),
    import('../player'),
    import('../server'),
  ]);
  const { mqtt, speed, loop } = options;
  const clock = createClock();
  const { vehicles } = await readLogFile(file, options);
  const player = new Player(vehicles, { speed, loop, skipNaN: mqtt !== undefined, clock });
  // Nothing was published before startup, so mark that range as complete, or the dashboard would shade it as missing.
  const history = { fromUs: clock() - options.window, load: async () => {} };
  const server = await (mqtt
    ? connectPublisher(mqtt, options)
    : startServer(options, { query: buildDashboardQuery(vehicles), history }));

  const abortController = new AbortController();
  const shutdown = waitForShutdownSignal().then(() => abortController.abort());
  try {
    await Promise.race([player.play(server, abortController.signal), shutdown]);
    if (!mqtt && !abortController.signal.aborted) {
      console.error('Still serving. Press Ctrl-C to stop.');
      await shutdown;
    }
  } finally {
    await server.close();
  }
}

export function registerPlay(program: Command): void {
  const command = program
    .command('play')
    .description('publish a log as if it were live; without --mqtt, serve the dashboard too')
    .option('--speed <factor>', 'divide the intervals by this', parseSpeed, 1)
    .option('--loop', 'start again at the end, with later timestamps');
  addLogOptions(addServerOptions(command)).action(runPlay);
}

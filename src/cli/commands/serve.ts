import { type Command, InvalidArgumentError, Option } from 'commander';
import { MIN_SILENCE_US } from '../../relay/history/history-archive';
import { DEFAULT_LIMITS, getDefaultBufferBytes, MIB } from '../../relay/limits';
import { MS_US, SECOND_US } from '../../time/units';
import { addDiskOptions, type DiskCommandOptions, resolveDataDirectory, resolveDiskOptions } from '../disk-options';
import { formatUrlHost } from '../listen-address';
import {
  addServerOptions,
  createIntegerParser,
  DEFAULT_MQTT_PORT,
  parseDurationOption,
  parsePort,
  type ServerCommandOptions,
} from '../options';
import { addSourceOptions, type SourceArguments } from '../source-options';
import { UserError } from '../user-error';
import { addWebhookOptions, resolveWebhookOptions, type WebhookCommandOptions } from '../webhook-options';

interface ServeOptions extends DiskCommandOptions, ServerCommandOptions, WebhookCommandOptions {
  maxMemory: number;
  maxBufferMemory?: number;
  maxConnections: number;
  maxReplays: number;
  maxReplayRows: number;
  maxVehicles: number;
  maxSignals: number;
  maxVehicleSignals: number;
  /** In µs. */
  writeTimeout: number;
  /** In µs. */
  runGap: number;
}

const parsePositiveInteger = createIntegerParser(1);
const parseString = (text: string) => text;

/** Mapache's environment variables and Pitwall's own, each with the option that overrides it. */
const ENVIRONMENT_VARIABLES: [variable: string, option: keyof ServeOptions, read: (text: string) => unknown][] = [
  ['PORT', 'port', parsePort],
  ['MQTT_PORT', 'mqttPort', parsePort],
  ['MQTT_USER', 'mqttUser', parseString],
  ['MQTT_PASSWORD', 'mqttPassword', parseString],
  ['CACHE_WINDOW_SEC', 'window', (text) => createIntegerParser(0)(text) * SECOND_US],
  ['MAX_CONNECTIONS', 'maxConnections', parsePositiveInteger],
  ['WRITE_TIMEOUT_SEC', 'writeTimeout', (text) => parsePositiveInteger(text) * SECOND_US],
  ['MQTT_QUEUE_SIZE', 'mqttQueueSize', parsePositiveInteger],
  ['PITWALL_TOKEN', 'token', parseString],
];

function applyEnvironment(command: Command): ServeOptions {
  for (const [variable, option, parseValue] of ENVIRONMENT_VARIABLES) {
    const text = process.env[variable];
    if (!text || command.getOptionValueSource(option) === 'cli') continue;
    try {
      command.setOptionValue(option, parseValue(text));
    } catch (error) {
      throw error instanceof InvalidArgumentError
        ? new UserError(`${variable}=${text} is invalid. ${error.message}`)
        : error;
    }
  }
  const options = command.opts<ServeOptions>();
  const { MQTT_HOST } = process.env;
  if (options.mqtt || !MQTT_HOST) return options;
  const url = `mqtt://${formatUrlHost(MQTT_HOST)}:${options.mqttPort ?? DEFAULT_MQTT_PORT}`;
  if (/[/@]/.test(MQTT_HOST) || !URL.canParse(url))
    throw new UserError('MQTT_HOST must be only a host name or address');
  return { ...options, mqtt: new URL(url) };
}

async function runServe(options: ServeOptions, sourceArguments: SourceArguments): Promise<void> {
  const { maxConnections, maxReplays, maxReplayRows, maxVehicles, maxSignals, maxVehicleSignals } = options;
  if (options.writeTimeout < SECOND_US) throw new UserError('--write-timeout must be 1s or more');
  if (options.runGap < MIN_SILENCE_US) throw new UserError(`--run-gap must be ${MIN_SILENCE_US / SECOND_US}s or more`);
  const { startServer, waitForShutdownSignal } = await import('../server');
  const sources = await (await import('../load-sources')).loadSources(sourceArguments);
  const shutdown = waitForShutdownSignal();
  const server = await startServer(options, {
    isService: true,
    disk: resolveDiskOptions(options),
    dataDirectory: resolveDataDirectory(options),
    sources,
    webhook: resolveWebhookOptions(options),
    limits: {
      maxCacheBytes: options.maxMemory * MIB,
      maxBufferBytes: options.maxBufferMemory
        ? options.maxBufferMemory * MIB
        : getDefaultBufferBytes(options.maxMemory * MIB),
      writeTimeoutMs: options.writeTimeout / MS_US,
      runGapUs: options.runGap,
      maxConnections,
      maxReplays,
      maxReplayRows,
      maxVehicles,
      maxSignals,
      maxVehicleSignals,
    },
  });
  await shutdown;
  await server.close();
}

export function registerServe(program: Command): void {
  const command = program.command('serve').description('run the relay and the dashboard');
  addDiskOptions(addServerOptions(command));
  addWebhookOptions(command);
  const getSourceArguments = addSourceOptions(command);
  command
    .option(
      '--max-memory <MiB>',
      'maximum memory for history',
      parsePositiveInteger,
      DEFAULT_LIMITS.maxCacheBytes / MIB,
    )
    .option(
      '--max-buffer-memory <MiB>',
      'maximum memory for the buffers of all clients (default: half of --max-memory, and at least 64)',
      parsePositiveInteger,
    )
    .option(
      '--max-connections <count>',
      'maximum concurrent streams',
      parsePositiveInteger,
      DEFAULT_LIMITS.maxConnections,
    )
    .option('--max-replays <count>', 'maximum concurrent replays', parsePositiveInteger, DEFAULT_LIMITS.maxReplays)
    .option(
      '--max-replay-rows <count>',
      'maximum samples in one replay',
      parsePositiveInteger,
      DEFAULT_LIMITS.maxReplayRows,
    )
    .option('--max-vehicles <count>', 'maximum vehicles', parsePositiveInteger, DEFAULT_LIMITS.maxVehicles)
    .option(
      '--max-signals <count>',
      'maximum signals, over all vehicles',
      parsePositiveInteger,
      DEFAULT_LIMITS.maxSignals,
    )
    .option(
      '--max-vehicle-signals <count>',
      'maximum signals of one vehicle',
      parsePositiveInteger,
      DEFAULT_LIMITS.maxVehicleSignals,
    )
    .addOption(
      new Option('--write-timeout <duration>', 'how far a client may fall behind')
        .argParser(parseDurationOption)
        .default(DEFAULT_LIMITS.writeTimeoutMs * MS_US, '10s'),
    )
    .addOption(
      new Option('--run-gap <duration>', 'how long a silence ends a run')
        .argParser(parseDurationOption)
        .default(DEFAULT_LIMITS.runGapUs, '1m'),
    )
    .addHelpText(
      'after',
      `\nEnvironment:\n  MQTT_HOST, ${ENVIRONMENT_VARIABLES.map(([variable]) => variable).join(', ')}`,
    )
    .action(() => runServe(applyEnvironment(command), getSourceArguments()));
}
